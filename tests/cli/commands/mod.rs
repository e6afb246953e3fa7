//! The subcommands that need only a file each.

mod caesar;
mod conquest;
mod crack;
mod generate;
mod manual;
