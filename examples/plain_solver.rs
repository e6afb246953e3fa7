//! The plain conquest solver that vici is measured against, as a program.
//!
//! It reads the file that it is given, or standard input.

use std::{env, fs, io};

fn main() -> io::Result<()> {
    let input = match env::args_os().nth(1) {
        Some(path) => fs::read_to_string(path)?,
        None => io::read_to_string(io::stdin())?,
    };
    vici::conquest::baseline::plain_solver(&input, io::stdout().lock())
}
