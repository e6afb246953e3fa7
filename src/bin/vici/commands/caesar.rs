//! `vici caesar`

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use vici::caesar::{Cases, Encoding, Text};
use vici::{Error, Shard};

use super::flags::{ExcludeFlag, OutputFlags, SpeedFlags};
use crate::files::claim::Claim;
use crate::files::plan::Plan;
use crate::files::processor::{FileContext, Processor};
use crate::files::request::{Cipher, OutputSize, Request, Target, Walk};
use crate::files::{rehearsal, run};
use crate::status::{Failure, Result};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES, override_usage = USAGE)]
#[command(mut_args(|arg| if arg.get_id() == "output" { arg.conflicts_with("per_file") } else { arg }))]
pub struct Args {
    /// How many places to move: any 64-bit integer
    #[arg(value_parser = parse_places, required_unless_present = "cases")]
    shift: Option<i64>,

    /// Files and folders; compressed input is read through [default: standard input]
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

    #[command(flatten)]
    output: OutputFlags,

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

    /// Also shift input that is not text, such as an image or an archive
    #[arg(long)]
    binary: bool,

    /// Take and write bytes as they are: as --binary, but decompress no input and compress no output
    #[arg(long, conflicts_with = "level")]
    raw: bool,

    /// List each input and its output, with a tab between, check its start, and change nothing
    #[arg(long, conflicts_with = "text")]
    dry_run: bool,

    /// Which bytes move
    #[arg(long, value_enum, default_value_t)]
    alphabet: Alphabet,

    /// Also move digits, by K places
    #[arg(long, value_name = "K", value_parser = parse_places)]
    digits: Option<i64>,

    /// The input's encoding: auto, bytes, or a label such as utf-16, cp949, shift-jis, gbk or big5
    /// [default: auto, which suits UTF-8, Latin-1 and UTF-16 with a BOM]
    #[arg(long, value_name = "NAME", default_value_t, hide_default_value = true)]
    encoding: Encoding,

    /// Do only share K of N: of one file's bytes, or of a list of files
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    exclude: ExcludeFlag,

    #[command(flatten)]
    speed: SpeedFlags,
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

fn parse_places(text: &str) -> std::result::Result<i64, &'static str> {
    vici::caesar::parse_places(text.as_bytes()).ok_or("expected a whole number of up to 64 bits")
}

pub fn run(args: &Args) -> Result {
    let started = Instant::now();
    if args.alphabet == Alphabet::Printable && args.digits.is_some() {
        return Err(Failure::new(
            "--digits cannot be used with --alphabet printable, which moves digits already",
        ));
    }
    let mut plan = Plan::new(args.request()?)?;
    let claim = Claim::new(&mut plan)?;
    let shifter = Shifter::new(args, &plan);
    if args.dry_run {
        return rehearsal::dry_run(&plan, &shifter);
    }
    let journal = claim.begin(&mut plan, &shifter)?;
    let status = run::run(&plan, &shifter, journal.as_ref())?.finish()?;
    args.speed.print_stats(started, shifter.bytes.into_inner(), shifter.cases.into_inner());
    if let Some(journal) = journal {
        crate::signals::ignore_fatal();
        journal.end(status)?;
        // Returning would free the plan first, and a kill in that time would find no journal.
        std::process::exit(status as i32);
    }
    Ok(status)
}

impl Args {
    fn request(&self) -> Result<Request> {
        let mut request = Request {
            text: self.text.clone(),
            excludes: self.exclude.patterns()?,
            shard: self.shard,
            keep_times: self.keep_times,
            raw: self.raw,
            only_text: self.encoding == Encoding::Auto && !self.binary && !self.raw,
            cipher: Cipher {
                places: self.shift.unwrap_or(0),
                decode: self.decode,
                printable: self.alphabet == Alphabet::Printable,
                digits: self.digits.unwrap_or(0),
                encoding: self.encoding.to_string(),
                binary: self.binary,
            },
            ..self.speed.request(&self.output)
        };
        if let Some(file) = &self.cases {
            request.paths.push(file.clone());
        } else {
            request.paths.clone_from(&self.paths);
            request.walk = Walk::AllFiles;
            request.output_size = OutputSize::SameAsInput;
        }
        if let Some(folder) = &self.out_dir {
            request.target = Target::Folder(folder.clone());
        } else if self.in_place {
            request.target = Target::InPlace;
        }
        Ok(request)
    }
}

struct Shifter<'a> {
    args: &'a Args,
    cipher: Cipher,
    encoding: Encoding,
    bytes: AtomicU64,
    cases: AtomicU64,
}

impl<'a> Shifter<'a> {
    fn new(args: &'a Args, plan: &Plan) -> Self {
        let cipher = plan.request.cipher.clone();
        // What a run has shifted must be shifted back, whatever it now looks like.
        let takes_anything = cipher.binary || args.raw || plan.is_undo;
        let encoding = match args.encoding {
            Encoding::Auto if takes_anything => Encoding::Binary,
            named => named,
        };
        Self { args, cipher, encoding, bytes: 0.into(), cases: 0.into() }
    }
}

impl Processor for Shifter<'_> {
    fn process(&self, file: FileContext<'_>) -> vici::Result<()> {
        let FileContext { input, mut output, options, .. } = file;
        let summary = if self.args.cases.is_some() {
            let cipher = self.cipher.clone();
            let job = Cases::new().shift_with(move |places| cipher.shift_by(places));
            job.encoding(self.encoding).run(input, output.writer(), options)?
        } else {
            let job = Text::new(self.cipher.shift()).encoding(self.encoding);
            output.shift(&job, input, options)?
        };
        self.bytes.fetch_add(summary.bytes, Relaxed);
        self.cases.fetch_add(summary.cases, Relaxed);
        if self.args.text.is_some() {
            writeln!(output.writer()).map_err(Error::Write)
        } else {
            Ok(())
        }
    }
}
