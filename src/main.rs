//! The `vici` command.

mod cli;
mod natural;

fn main() -> std::process::ExitCode {
    cli::run().into()
}
