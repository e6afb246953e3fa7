//! The `vici` command.

mod cli;
mod explain;
mod judge;
mod natural;

fn main() -> std::process::ExitCode {
    cli::run().into()
}
