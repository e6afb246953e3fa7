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

// A run builds the arguments of its own subcommand alone.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Shift the letters of files, a string, or one case a line
    ///
    /// Each ASCII letter moves SHIFT places forward, wraps after z and keeps its case. Every other byte
    /// stays. A file that is written is always the old one or the whole new one.
    Caesar(caesar::Args),
    /// Find the unknown shift of a text, and decode it
    ///
    /// The key, the language and the confidence go to stderr. The key is the shift that was used to
    /// encode, from 0 to 25. If it is not sure, the exit status is 1, and no file is written.
    Crack(crack::Args),
    /// Decide fights of "Charlie's Crazy Conquest": VICTORY, DEFEAT or TIE
    ///
    /// A case is a header "N H" (rounds, then health), the player's N actions and the enemy's N actions,
    /// one a line. An action is "A damage" or "D damage". An input holds any number of cases.
    ///
    /// Both sides start with H, and turns alternate, the player first. An attack costs the opponent its
    /// damage unless the action just before it was a dodge. A dodge costs the dodger its damage unless the
    /// action just after it is an attack. The first side at 0 or below loses.
    Conquest(conquest::Args),
    /// Verify, validate and build test sets, and test or grade programs on them
    #[command(subcommand)]
    Judge(judge::Command),
    /// Generate text or cases; a seed gives the same bytes on any machine and thread count
    Gen(generate::Args),
    /// Measure vici against your program, the usual tools, scalar baselines or an earlier run
    ///
    /// Each row of a table is a contender: one way to do the work. Its answer is checked before it is
    /// timed. A default run takes about 20 seconds.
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
        Ok(Command::Judge(command)) => judge::run(&command),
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
            assert!(command.get_about().is_some(), "{name}");
            assert!(help.starts_with("Example") && help.contains("vici "), "{name}");
            // An example that had to be wrapped could not be pasted.
            let shown = command.clone().term_width(80).render_long_help().to_string();
            for line in help.lines().chain(shown.lines()) {
                assert!(line.chars().count() <= 80, "{line}");
            }
            command.get_subcommands().filter(|inner| inner.get_name() != "help").for_each(check);
        }
        Cli::command().debug_assert();
        let mut command = Cli::command();
        command.build();
        check(&command);
    }
}
