//! `vici crack`

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use vici::caesar::crack::{Crack, Language};
use vici::caesar::{Encoding, Text};
use vici::{Error, Input};

use super::flags::{OutputFlags, SpeedFlags};
use super::sniff::warn_of_encoding;
use crate::files::inputs::Entry;
use crate::files::plan::Plan;
use crate::files::processor::{FileContext, Logger, Processor};
use crate::files::request::OutputSize;
use crate::files::run;
use crate::report::crack::{all_keys, best_key};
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

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    speed: SpeedFlags,
}

const EXAMPLES: &str = "\
Examples:
  vici crack --text 'Wkh glh lv fdvw'
  vici crack secret.txt --key
  vici crack secret.txt --all --crib river --language en";

pub fn run(args: &Args) -> Result {
    let started = Instant::now();
    let mut request = args.speed.request(&args.output);
    request.paths.extend(args.file.clone());
    request.text.clone_from(&args.text);
    if !args.key && !args.all {
        request.output_size = OutputSize::SameAsInput;
    }
    let cracker = Cracker { args, decoded_bytes: 0.into() };
    let status = run::run(&Plan::new(request)?, &cracker, None)?.finish()?;
    if status == Status::Done {
        args.speed.print_stats(started, cracker.decoded_bytes.into_inner(), 0);
    }
    Ok(status)
}

struct Cracker<'a> {
    args: &'a Args,
    decoded_bytes: AtomicU64,
}

impl Processor for Cracker<'_> {
    fn warn(&self, entry: &Entry, input: &mut Input<'_>, log: Logger<'_>) -> vici::Result<()> {
        if self.args.encoding.is_none() { warn_of_encoding(entry, input, log) } else { Ok(()) }
    }

    fn process(&self, file: FileContext<'_>) -> vici::Result<()> {
        let FileContext { mut input, mut output, options, log, .. } = file;
        let encoding = self.args.encoding.unwrap_or_default();
        let mut crack = Crack::new().encoding(encoding).all_matches(self.args.all);
        if let Some(language) = self.args.language {
            crack = crack.language(language);
        }
        if let Some(crib) = &self.args.crib {
            crack = crack.crib(crib.as_encoded_bytes());
        }
        let text = if self.args.all {
            all_keys(&crack.rank(input)?)
        } else if self.args.key {
            let ranking = crack.rank(input)?;
            if !ranking.is_sure() || ranking.rests_on_crib() {
                log(best_key(&ranking));
            }
            format!("{}\n", ranking.best().key)
        } else {
            let ranking = crack.rank_and_keep(&mut input)?;
            log(best_key(&ranking));
            let job = Text::new(ranking.best().decoder()).encoding(encoding);
            self.decoded_bytes.store(job.run(input, &mut output, options)?.bytes, Relaxed);
            if self.args.text.is_some() { "\n".into() } else { String::new() }
        };
        output.write_all(text.as_bytes()).map_err(Error::Write)
    }
}
