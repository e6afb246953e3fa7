//! `vici caesar`

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Instant;

use vici::Shard;
use vici::caesar::Encoding;

use super::engine::{Engine, Exclude, Level};
use crate::exclude::Excludes;
use crate::files::inputs::Wanted;
use crate::files::plan::Plan;
use crate::files::request::{Decoding, How, Request, Target};
use crate::files::{dry_run, run};
use crate::jobs::shift::{self, Cipher, Direction, Shifter};
use crate::status::{Failure, Result};

/// Shift the letters of files, a string, or one case a line
///
/// Each ASCII letter moves SHIFT places forward, wraps after z and keeps its case. Every other byte
/// stays. A file that is written is always the old one or the whole new one.
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES, override_usage = USAGE)]
pub struct Args {
    /// How many places to move: any 64-bit integer
    #[arg(value_parser = places, required_unless_present = "cases")]
    shift: Option<i64>,

    /// Files and folders; compressed files are read through [default: standard input]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Undo the shift
    #[arg(short, long)]
    decode: bool,

    /// Shift this string, and print it with a newline
    #[arg(long, value_name = "STRING", allow_hyphen_values = true, conflicts_with_all = ["paths", "per_file", "shard"])]
    text: Option<OsString>,

    /// Answer one "n text" case a line; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["shift", "text", "per_file"])]
    cases: Option<PathBuf>,

    /// Write to this file; .gz, .zst, .xz and .bz2 are compressed
    #[arg(short, long, value_name = "FILE", conflicts_with = "per_file")]
    output: Option<PathBuf>,

    #[command(flatten)]
    level: Level,

    /// Write each input to a file of the same name in this folder, mirroring folders
    #[arg(long, value_name = "DIR", group = "per_file")]
    out_dir: Option<PathBuf>,

    /// Replace each input with its result. If a run is cut short, the same command finishes it, and
    /// with --decode added or dropped undoes it
    #[arg(short, long, group = "per_file")]
    in_place: bool,

    /// Give each output file its input's modification time (mtime)
    #[arg(long)]
    keep_times: bool,

    /// Take and write bytes as they are: decompress no input, and compress no output
    #[arg(long, conflicts_with = "level")]
    raw: bool,

    /// List each input and its output, with a tab between, give the warnings, and change nothing
    #[arg(long, conflicts_with = "text")]
    dry_run: bool,

    /// Which bytes move
    #[arg(long, value_enum, default_value_t)]
    alphabet: Alphabet,

    /// Also move digits, by K places
    #[arg(long, value_name = "K", value_parser = places)]
    digits: Option<i64>,

    /// The input's encoding: auto, bytes, or a label such as utf-16, cp949, shift-jis, gbk or big5
    /// [default: auto, which suits UTF-8, Latin-1 and UTF-16 with a BOM]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,

    /// Do only share K of N: of one file's bytes, or of a list of files
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    exclude: Exclude,

    #[command(flatten)]
    engine: Engine,
}

const USAGE: &str =
    "vici caesar [OPTIONS] <SHIFT> [PATH]...\n       vici caesar [OPTIONS] --cases <FILE>";

const EXAMPLES: &str = "\
Examples:
  vici caesar 4 --text 'a B z'
  vici caesar 13 notes.txt -o secret.txt.gz
  vici caesar -d 3 --in-place letters/
  echo '4 a B z' | vici caesar --cases -";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Alphabet {
    /// A to Z and a to z
    #[default]
    Letters,
    /// Bytes 33 to 126, so that 47 is ROT47
    Printable,
}

fn places(text: &str) -> std::result::Result<i64, &'static str> {
    vici::caesar::parse_places(text.as_bytes()).ok_or("expected a whole number of up to 64 bits")
}

pub fn run(args: &Args) -> Result {
    let started = Instant::now();
    let decoding = match args {
        Args { raw: true, .. } => Decoding::Raw,
        Args { cases: Some(_), .. } => Decoding::All,
        _ => Decoding::Named,
    };
    let job = Shifter::new(cipher(args)?, args.shift, args.encoding, decoding);
    let target = match &args.out_dir {
        Some(folder) => Target::Folder(folder.clone()),
        None if args.in_place => Target::InPlace,
        None => Target::Shared(args.output.clone()),
    };
    let how = How {
        target,
        decoding,
        level: args.level.level,
        keep_times: args.keep_times,
        options: args.engine.options(),
    };
    let (paths, wanted) = match &args.cases {
        Some(file) => (vec![file.clone()], Wanted::Nothing),
        None => (args.paths.clone(), Wanted::All),
    };
    let (text, excludes) = (args.text.clone(), args.exclude.patterns()?);
    let action = job.action(flags(args, &excludes));
    let mut plan = Plan::new(Request { paths, text, wanted, excludes, shard: args.shard, how })?;
    if args.dry_run {
        plan.rehearse(&action)?;
        return dry_run::run(&plan, &job);
    }
    let journal = plan.begin(&action)?;
    let status = run::run(&plan, &job, journal.as_ref())?.finish()?;
    let (bytes, cases) = job.totals();
    args.engine.print_stats(started, bytes, cases);
    if let Some(journal) = journal {
        #[cfg(unix)]
        crate::signals::ignore_fatal();
        journal.end()?;
        // Returning would free the plan first, and a kill in that time would find no journal.
        std::process::exit(status as i32);
    }
    Ok(status)
}

fn cipher(args: &Args) -> Result<Cipher> {
    let alphabet = match (args.alphabet, args.digits) {
        (Alphabet::Letters, digits) => shift::Alphabet::Letters { digits: digits.unwrap_or(0) },
        (Alphabet::Printable, None) => shift::Alphabet::Printable,
        (Alphabet::Printable, Some(_)) => {
            return Err(Failure::new(
                "--digits cannot be used with --alphabet printable, which moves digits already",
            ));
        }
    };
    Ok(Cipher {
        alphabet,
        direction: if args.decode { Direction::Decode } else { Direction::Encode },
    })
}

/// The arguments that ask for the same shift of the same files, without any path.
fn flags(args: &Args, excludes: &Excludes) -> Vec<String> {
    let flag = |is_set: bool, name: &str| is_set.then(|| name.to_owned());
    let flags = [
        Some("caesar".into()),
        args.shift.map(|places| places.to_string()),
        flag(args.decode, "--decode"),
        flag(args.alphabet == Alphabet::Printable, "--alphabet=printable"),
        args.digits.map(|places| format!("--digits={places}")),
        args.encoding.map(|encoding| format!("--encoding={encoding}")),
        flag(args.raw, "--raw"),
        args.level.level.map(|level| format!("--level={level}")),
        flag(args.keep_times, "--keep-times"),
        args.shard.map(|shard| format!("--shard={shard}")),
    ];
    let globs = excludes.globs.iter().map(|glob| format!("--exclude={glob}"));
    flags.into_iter().flatten().chain(globs).collect()
}
