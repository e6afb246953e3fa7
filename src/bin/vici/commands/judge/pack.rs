//! `vici judge pack`

use std::path::PathBuf;

use vici::escape;

use crate::judge::Problem;
use crate::judge::pack::{PackLayout, pack};
use crate::status::{Result, Status, log};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vici judge pack conquest strong/\n  vici judge pack caesar dmoj/ --layout dmoj --seed 7"
)]
pub struct Args {
    /// Whose set to write
    #[arg(value_parser = super::problem())]
    problem: &'static Problem,

    /// A folder that is empty or does not exist yet
    dest: PathBuf,

    /// Which judge's files to write
    #[arg(long, value_enum, default_value_t)]
    layout: PackLayout,

    /// Picks one of the possible sets
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

pub fn run(args: &Args) -> Result {
    let cases = pack(args.problem, args.layout, args.seed, &args.dest)?;
    log(format_args!("wrote {cases} cases to {}", escape::path(&args.dest)));
    Ok(Status::Done)
}
