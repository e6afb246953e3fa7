//! `vici crack`

use std::ffi::OsString;
use std::fmt::Write as _;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use vici::caesar::crack::{Candidate, Crack, Language, Ranking};
use vici::caesar::{Encoding, Text};
use vici::escape;

use super::caesar::warn_of_encoding;
use super::engine::Engine;
use crate::files::destination::{Destination, Sink};
use crate::files::inputs::Entry;
use crate::files::run::{Files, Job, Run};
use crate::status::{Result, Status};

/// Find the unknown shift of a text, and decode it
///
/// The key, the language and the confidence go to stderr. The key is the shift that was used to
/// encode, from 0 to 25.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The encoded text; .gz and .zst are read through [default: standard input]
    file: Option<PathBuf>,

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

    /// Write to this file; .gz and .zst are compressed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    engine: Engine,
}

const EXAMPLES: &str = "\
Examples:
  echo 'Wkh glh lv fdvw' | vici crack
  vici crack secret.txt --key
  vici crack secret.txt --all --crib river --language en";

const PREVIEW_CHARACTERS: usize = 50;

pub fn run(args: &Args) -> Result {
    let started = Instant::now();
    let entries = [Entry::new(args.file.as_ref())];
    let mut sink = Sink::open(args.output.as_ref(), &entries)?;
    let job = Search { args, decoded: AtomicU64::new(0) };
    let files = Files::new(&job, &entries, args.engine.options(), None, !sink.is_terminal);
    let status = files.run(Destination::One(&mut sink))?;
    if status == Status::Done {
        sink.finish()?;
        args.engine.print_stats(started, job.decoded.into_inner(), 0);
    }
    Ok(status)
}

struct Search<'a> {
    args: &'a Args,
    decoded: AtomicU64,
}

impl Job for Search<'_> {
    fn keeps_length(&self) -> bool {
        !self.args.key && !self.args.all
    }

    fn run(&self, mut run: Run<'_>) -> vici::Result<()> {
        let args = self.args;
        warn_of_encoding(args.encoding, &mut run)?;
        let encoding = args.encoding.unwrap_or_default();
        let mut crack = Crack::new().encoding(encoding).all_matches(args.all);
        crack = args.language.into_iter().fold(crack, Crack::language);
        crack = args.crib.iter().map(|crib| crib.as_encoded_bytes()).fold(crack, Crack::crib);

        if self.keeps_length() {
            let ranking = crack.rank_and_keep(&mut run.input)?;
            (run.say)(finding(&ranking));
            let job = Text::new(ranking.best().decoder()).encoding(encoding);
            return job
                .run(run.input, run.output, run.options)
                .map(|summary| self.decoded.store(summary.bytes, Relaxed));
        }
        let ranking = crack.rank(run.input)?;
        if args.key && !ranking.is_sure() {
            (run.say)(finding(&ranking));
        }
        let text = if args.all { list(&ranking) } else { format!("{}\n", ranking.best().key) };
        run.output.write_all(text.as_bytes()).map_err(vici::Error::Write)
    }
}

fn finding(ranking: &Ranking) -> String {
    let best = ranking.best();
    let doubt = if ranking.is_sure() { "" } else { ": not sure; --all lists the other keys" };
    format!(
        "key {}, {} ({}), confidence {}{doubt}",
        best.key,
        best.language,
        best.language.code(),
        percent(best)
    )
}

fn list(ranking: &Ranking) -> String {
    let mut list = String::new();
    for &candidate in ranking.candidates() {
        let preview = ranking.preview(candidate);
        let words =
            String::from_utf8_lossy(&preview).split_whitespace().collect::<Vec<_>>().join(" ");
        let preview =
            escape::text(words.chars().take(PREVIEW_CHARACTERS).collect::<String>().as_bytes());
        let _ = writeln!(
            list,
            "{}\t{}\t{}\t{preview}",
            candidate.key,
            candidate.language.code(),
            percent(candidate)
        );
    }
    list
}

/// Rounded down, so that doubt never shows as 100%.
fn percent(candidate: Candidate) -> String {
    format!("{:.1}%", (candidate.confidence * 1000.0).floor() / 10.0)
}
