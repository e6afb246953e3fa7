//! The `vici` command: an ordinary client of the library.

mod bench;
mod commands;
mod exclude;
mod files;
mod jobs;
mod judge;
mod natural;
mod report;
mod signals;
mod size;
mod status;

fn main() -> std::process::ExitCode {
    signals::install();
    commands::run().into()
}
