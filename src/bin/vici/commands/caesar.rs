//! `vici caesar`

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use vici::caesar::{Cases, Encoding, Shift, Text};
use vici::{Compression, Error, Input, Shard};

use super::flags::{ExcludeFlag, OutputFlags, SpeedFlags};
use super::sniff;
use crate::files::inputs::{Entry, EntryKind};
use crate::files::plan::Plan;
use crate::files::processor::{FileContext, Logger, Processor};
use crate::files::request::{Decoding, OutputSize, Request, Target, Transform, Walk};
use crate::files::{dry_run, run};
use crate::status::{Failure, Result};

/// Shift the letters of files, a string, or one case a line
///
/// Each ASCII letter moves SHIFT places forward, wraps after z and keeps its case. Every other byte
/// stays. A file that is written is always the old one or the whole new one.
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = EXAMPLES, override_usage = USAGE)]
#[command(mut_args(|arg| if arg.get_id() == "output" { arg.conflicts_with("per_file") } else { arg }))]
pub struct Args {
    /// How many places to move: any 64-bit integer
    #[arg(value_parser = parse_places, required_unless_present = "cases")]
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
    #[arg(long, value_name = "K", value_parser = parse_places)]
    digits: Option<i64>,

    /// The input's encoding: auto, bytes, or a label such as utf-16, cp949, shift-jis, gbk or big5
    /// [default: auto, which suits UTF-8, Latin-1 and UTF-16 with a BOM]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,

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
    let shifter =
        Shifter { args, has_warned_of_stdin: false.into(), bytes: 0.into(), cases: 0.into() };
    if args.dry_run {
        plan.preview()?;
        return dry_run::run(&plan, &shifter);
    }
    let journal = plan.begin()?;
    let status = run::run(&plan, &shifter, journal.as_ref())?.finish()?;
    args.speed.print_stats(started, shifter.bytes.into_inner(), shifter.cases.into_inner());
    if let Some(journal) = journal {
        #[cfg(unix)]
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
            ..self.speed.request(&self.output)
        };
        if let Some(file) = &self.cases {
            request.paths.push(file.clone());
        } else {
            request.paths.clone_from(&self.paths);
            request.walk = Walk::AllFiles;
            request.decoding = Decoding::Named;
            request.output_size = OutputSize::SameAsInput;
        }
        if self.raw {
            request.decoding = Decoding::Raw;
        }
        if let Some(folder) = &self.out_dir {
            request.target = Target::Folder(folder.clone());
        } else if self.in_place {
            request.target = Target::InPlace;
        }
        request.transform = self.transform(&request.excludes.globs);
        Ok(request)
    }

    /// What a number of places means under these flags.
    fn cipher(&self) -> impl Fn(i64) -> Shift + use<> {
        let Self { alphabet, digits, decode, .. } = *self;
        move |places| {
            let shift = match alphabet {
                Alphabet::Letters => Shift::with_digits(places, digits.unwrap_or(0)),
                Alphabet::Printable => Shift::printable(places),
            };
            if decode { shift.inverse() } else { shift }
        }
    }

    /// The effect is the same however the shift was spelled.
    fn transform(&self, globs: &[String]) -> Transform {
        let raw = if self.raw { ", raw" } else { "" };
        let describe = |shift: Shift| {
            let shifted = b"a0!".map(|byte| shift.byte(byte));
            format!("a0! to {}, {}{raw}", shifted.escape_ascii(), self.encoding.unwrap_or_default())
        };
        let shift = self.cipher()(self.shift.unwrap_or(0));
        let switch = |is_set: bool, name: &str| is_set.then(|| name.to_owned());
        let flags = [
            Some("caesar".into()),
            self.shift.map(|places| places.to_string()),
            switch(self.decode, "--decode"),
            switch(self.alphabet == Alphabet::Printable, "--alphabet=printable"),
            self.digits.map(|places| format!("--digits={places}")),
            self.encoding.map(|encoding| format!("--encoding={encoding}")),
            switch(self.raw, "--raw"),
            self.output.level.map(|level| format!("--level={level}")),
            switch(self.keep_times, "--keep-times"),
            self.shard.map(|shard| format!("--shard={shard}")),
        ];
        let excludes = globs.iter().map(|glob| format!("--exclude={glob}"));
        Transform {
            effect: describe(shift),
            inverse: describe(shift.inverse()),
            flags: flags.into_iter().flatten().chain(excludes).collect(),
        }
    }
}

struct Shifter<'a> {
    args: &'a Args,
    has_warned_of_stdin: AtomicBool,
    bytes: AtomicU64,
    cases: AtomicU64,
}

impl Processor for Shifter<'_> {
    fn warn(&self, entry: &Entry, input: &mut Input<'_>, log: Logger<'_>) -> vici::Result<()> {
        let args = self.args;
        if entry.kind == EntryKind::Stdin && args.cases.is_none() && !args.raw {
            if let Some(format) = Compression::of_content(&input.peek(1)?)
                && !self.has_warned_of_stdin.swap(true, Relaxed)
            {
                log(entry.warning(&format!(
                    "this looks like {format} data, and its bytes are shifted as they are; \
                     name the file instead, or pipe it through `{format} -dc`, or give --raw"
                )));
            }
        } else if entry.replaced.is_some()
            && let Some(kind) = sniff::archive_kind(&input.peek(512)?)
        {
            let with = if args.decode { "without" } else { "with" };
            log(entry.warning(&format!(
                "this is a {kind} archive, and its structure will not survive the shift; \
                 to undo that, run the same command on it {with} --decode"
            )));
        }
        if args.encoding.is_none() { sniff::warn_of_encoding(entry, input, log) } else { Ok(()) }
    }

    fn process(&self, file: FileContext<'_>) -> vici::Result<()> {
        let FileContext { input, mut output, options, .. } = file;
        let cipher = self.args.cipher();
        let encoding = self.args.encoding.unwrap_or_default();
        let summary = match self.args.shift.map(&cipher) {
            Some(shift) => Text::new(shift).encoding(encoding).run(input, &mut output, options),
            None => {
                Cases::new().shift_with(cipher).encoding(encoding).run(input, &mut output, options)
            }
        }?;
        self.bytes.fetch_add(summary.bytes, Relaxed);
        self.cases.fetch_add(summary.cases, Relaxed);
        if self.args.text.is_some() { writeln!(output).map_err(Error::Write) } else { Ok(()) }
    }
}
