//! `vici crack`

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Instant;

use vici::caesar::Encoding;
use vici::caesar::crack::{Crack, Language};

use super::engine::{Engine, Level};
use crate::files::plan::Plan;
use crate::files::request::{How, Request, Target};
use crate::files::run;
use crate::jobs::crack::{Cracker, Wanted};
use crate::status::{Result, Status};

/// Find the unknown shift of a text, and decode it
///
/// The key, the language and the confidence go to stderr. The key is the shift that was used to
/// encode, from 0 to 25.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The encoded text; a compressed one is read through [default: standard input]
    file: Option<PathBuf>,

    /// Crack this string; its plain text is printed with a newline
    #[arg(long, value_name = "STRING", allow_hyphen_values = true, conflicts_with = "file")]
    text: Option<OsString>,

    /// Print only the key
    #[arg(long)]
    key: bool,

    /// List the keys from the likeliest down: key, language, confidence and a preview
    #[arg(long, conflicts_with = "key")]
    all: bool,

    /// Keep only the keys whose plain text contains this, in any ASCII case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    crib: Option<OsString>,

    /// The text's language: en, de, fr or es [default: detected]
    #[arg(long, value_name = "CODE")]
    language: Option<Language>,

    /// The text's encoding, as for `vici caesar`
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,

    /// Write to this file; .gz, .zst, .xz and .bz2 are compressed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    level: Level,

    #[command(flatten)]
    engine: Engine,
}

const EXAMPLES: &str = "\
Examples:
  vici crack --text 'Wkh glh lv fdvw'
  vici crack secret.txt --key
  vici crack secret.txt --all --crib river --language en";

pub fn run(args: &Args) -> Result {
    let started = Instant::now();
    let crack = args.language.into_iter().fold(Crack::new(), Crack::language);
    let job = Cracker {
        crack: args.crib.iter().map(|crib| crib.as_encoded_bytes()).fold(crack, Crack::crib),
        encoding: args.encoding,
        wanted: match args {
            Args { key: true, .. } => Wanted::Key,
            Args { all: true, .. } => Wanted::AllKeys,
            _ => Wanted::PlainText,
        },
        decoded: 0.into(),
    };
    let how = How {
        target: Target::Shared(args.output.clone()),
        level: args.level.level,
        options: args.engine.options(),
        ..How::default()
    };
    let paths = args.file.iter().cloned().collect();
    let plan = Plan::new(Request { paths, text: args.text.clone(), how, ..Request::default() })?;
    let status = run::run(&plan, &job, None)?.finish()?;
    if status == Status::Done {
        args.engine.print_stats(started, job.decoded.into_inner(), 0);
    }
    Ok(status)
}
