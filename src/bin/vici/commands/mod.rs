//! The command line, with one file for each subcommand.

mod bench;
mod caesar;
mod conquest;
mod crack;
mod flags;
mod generate;
mod judge;
mod manual;

use clap::{CommandFactory, Parser, Subcommand};

use crate::status::{self, Failure, Status};

/// Caesar-shifts huge files and decides millions of conquest fights at the speed of memory
#[derive(Parser)]
#[command(name = "vici", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  vici caesar 4 --text 'a B z'
  vici gen conquest --size 100M | vici conquest --summary

Exit status: 0 when done, 1 when a check found a fault or crack is not sure,
2 for bad usage, bad input or an I/O error.";

#[derive(Subcommand)]
enum Command {
    Caesar(caesar::Args),
    Crack(crack::Args),
    Conquest(conquest::Args),
    Judge(judge::Args),
    Gen(generate::Args),
    Bench(bench::Args),
    /// Print a completion script for a shell
    #[command(after_help = manual::COMPLETIONS_EXAMPLE)]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
    /// Print the manual page, with every subcommand, in roff
    #[command(after_help = "Example:\n  vici man | man -l -")]
    Man,
}

pub fn run() -> Status {
    let result = match Cli::try_parse().map(|cli| cli.command) {
        Ok(Command::Caesar(args)) => caesar::run(&args),
        Ok(Command::Crack(args)) => crack::run(&args),
        Ok(Command::Conquest(args)) => conquest::run(&args),
        Ok(Command::Judge(args)) => judge::run(&args),
        Ok(Command::Gen(args)) => generate::run(&args),
        Ok(Command::Bench(args)) => bench::run(&args),
        Ok(Command::Completions { shell }) => manual::completions(shell, Cli::command()),
        Ok(Command::Man) => manual::man(Cli::command()),
        Err(error) => Ok(status::report_usage(&error)),
    };
    result.unwrap_or_else(Failure::report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_help_has_an_example_and_fits_80_columns() {
        fn check(command: &clap::Command) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let name = command.get_name();
            assert!(help.starts_with("Example") && help.contains("vici "), "{name}");
            // An example that had to be wrapped could not be pasted.
            let shown = command.clone().term_width(80).render_long_help().to_string();
            for line in help.lines().chain(shown.lines()) {
                assert!(line.chars().count() <= 80, "{line}");
            }
            command.get_subcommands().for_each(check);
        }
        Cli::command().debug_assert();
        check(&Cli::command());
    }
}
