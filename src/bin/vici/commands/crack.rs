//! `vici crack`

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use vici::Error;
use vici::caesar::crack::{Crack, Language, Ranking};
use vici::caesar::{Encoding, Text};

use super::flags::{OutputFlags, SpeedFlags};
use crate::files::claim::Claim;
use crate::files::plan::Plan;
use crate::files::processor::{FileContext, Processor};
use crate::files::request::OutputSize;
use crate::files::run::{self, RunOutcome};
use crate::report::crack::{all_keys, best_key};
use crate::status::{Failure, Result, Status, log};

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
    #[arg(long, value_name = "NAME", default_value_t)]
    encoding: Encoding,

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
    let mut plan = Plan::new(request)?;
    // It replaces no file that an unfinished run has listed.
    Claim::new(&mut plan)?;
    let cracker = Cracker { args, decoded_bytes: 0.into(), is_in_doubt: false.into() };
    let outcome = run::run(&plan, &cracker, None);
    if cracker.is_in_doubt.into_inner() {
        return match outcome {
            Ok(RunOutcome { status: Status::Error, .. }) => Ok(Status::Error),
            Ok(RunOutcome { sink: Some(sink), .. }) if sink.is_staged() => {
                log(format_args!("{}: not written; `vici caesar --decode KEY` decodes", sink.name));
                Ok(Status::Fault)
            }
            Ok(outcome) => outcome.finish().and(Ok(Status::Fault)),
            Err(Failure::ClosedPipe) => Ok(Status::Fault),
            Err(failure) => Err(failure),
        };
    }
    let status = outcome?.finish()?;
    if status == Status::Done {
        args.speed.print_stats(started, cracker.decoded_bytes.into_inner(), 0);
    }
    Ok(status)
}

struct Cracker<'a> {
    args: &'a Args,
    decoded_bytes: AtomicU64,
    is_in_doubt: AtomicBool,
}

impl Cracker<'_> {
    /// Notes whether `ranking` leaves doubt, and returns that.
    fn doubts(&self, ranking: &Ranking) -> bool {
        let is_in_doubt = !ranking.is_sure() || ranking.rests_on_crib();
        self.is_in_doubt.store(is_in_doubt, Relaxed);
        is_in_doubt
    }
}

impl Processor for Cracker<'_> {
    fn process(&self, file: FileContext<'_>) -> vici::Result<()> {
        let FileContext { mut input, mut output, options, log, .. } = file;
        let encoding = self.args.encoding;
        let mut crack = Crack::new().options(options.clone());
        crack = crack.encoding(encoding).all_matches(self.args.all);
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
            if self.doubts(&ranking) {
                log(best_key(&ranking));
            }
            format!("{}\n", ranking.best().key)
        } else {
            let ranking = crack.rank_and_keep(&mut input)?;
            self.doubts(&ranking);
            log(best_key(&ranking));
            let job = Text::new(ranking.best().decoder()).encoding(encoding);
            self.decoded_bytes.store(output.shift(&job, input, options)?.bytes, Relaxed);
            if self.args.text.is_some() { "\n".into() } else { String::new() }
        };
        output.writer().write_all(text.as_bytes()).map_err(Error::Write)
    }
}
