//! `vici caesar`

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use vici::caesar::{Cases, Encoding, Shift, Text, looks_double_byte};
use vici::{Input, Options, Shard};

use super::engine::{Engine, Exclude};
use crate::files::destination::{Destination, PerFile, Sink, check_shard_of_folders};
use crate::files::inputs::{Entry, Inputs, Wanted};
use crate::files::run::{Files, Job, Run};
use crate::status::{Failure, Result, Status};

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

    /// Files and folders; .gz and .zst are read through [default: standard input]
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

    /// Write to this file; .gz and .zst are compressed
    #[arg(short, long, value_name = "FILE", conflicts_with = "per_file")]
    output: Option<PathBuf>,

    /// Write each input to a file of the same name in this folder, mirroring folders
    #[arg(long, value_name = "DIR", group = "per_file")]
    out_dir: Option<PathBuf>,

    /// Replace each input with its result
    #[arg(short, long, group = "per_file")]
    in_place: bool,

    /// Which bytes move
    #[arg(long, value_enum, default_value_t)]
    alphabet: Alphabet,

    /// Also move digits, by K places
    #[arg(long, value_name = "K", value_parser = places)]
    digits: Option<i64>,

    /// The input's encoding: auto, bytes, utf-16le, utf-16be, cp949, shift-jis, gbk or big5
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
    if args.alphabet == Alphabet::Printable && args.digits.is_some() {
        return Err(Failure::new(
            "--digits cannot be used with --alphabet printable, which moves digits already",
        ));
    }
    let (alphabet, digits, decode) = (args.alphabet, args.digits.unwrap_or(0), args.decode);
    let shift_by = move |places| {
        let shift = match alphabet {
            Alphabet::Letters => Shift::with_digits(places, digits),
            Alphabet::Printable => Shift::printable(places),
        };
        if decode { shift.inverse() } else { shift }
    };
    let encoding = args.encoding.unwrap_or_default();
    let work = match args.shift {
        Some(places) => Work::Text(Text::new(shift_by(places)).encoding(encoding)),
        None => Work::Cases(Cases::new().shift_with(shift_by).encoding(encoding)),
    };
    let job = Shifter {
        work,
        encoding: args.encoding,
        bytes: AtomicU64::new(0),
        cases: AtomicU64::new(0),
    };
    let status = match (&args.text, &args.cases) {
        (Some(string), _) => {
            let (input, mut line) = (Input::from_bytes(string.as_encoded_bytes()), Vec::new());
            job.shift(input, &mut line, &args.engine.options()).map_err(Failure::new)?;
            line.push(b'\n');
            Sink::print(args.output.as_ref(), &line).map(|()| Status::Done)
        }
        (None, Some(file)) => run_on_files(
            args,
            &job,
            Inputs { entries: vec![Entry::new(Some(file))], is_list: false },
        ),
        (None, None) => run_on_files(
            args,
            &job,
            Inputs::find(&args.paths, Wanted::All, &args.exclude.patterns()?),
        ),
    }?;
    args.engine.print_stats(started, job.bytes.into_inner(), job.cases.into_inner());
    Ok(status)
}

fn run_on_files(args: &Args, job: &impl Job, mut inputs: Inputs) -> Result {
    let per_file =
        args.out_dir.clone().map(PerFile::Folder).or(args.in_place.then_some(PerFile::InPlace));
    if args.shard.is_some() {
        check_shard_of_folders(
            &args.paths,
            args.output.as_ref().or(args.out_dir.as_ref()),
            args.in_place,
        )?;
    }
    if let Some(per_file) = &per_file {
        per_file.plan(&mut inputs.entries)?;
        if inputs.take_share(args.shard).is_some() {
            return Err(Failure::new(
                "a shard of one file needs an output of its own, such as -o PART",
            ));
        }
        return Files::new(job, &inputs.entries, args.engine.options(), None, true)
            .run(Destination::Each(per_file));
    }
    let mut sink = Sink::open(args.output.as_ref(), &inputs.entries)?;
    sink.check_shard(args.shard)?;
    let shard = inputs.take_share(args.shard);
    let files = Files::new(job, &inputs.entries, args.engine.options(), shard, !sink.is_terminal);
    let status = files.run(Destination::One(&mut sink))?;
    if status == Status::Done {
        sink.finish()?;
    }
    Ok(status)
}

struct Shifter {
    work: Work,
    encoding: Option<Encoding>,
    bytes: AtomicU64,
    cases: AtomicU64,
}

enum Work {
    Text(Text),
    Cases(Cases),
}

impl Shifter {
    fn shift(
        &self,
        input: Input<'_>,
        output: impl Write + Send,
        options: &Options,
    ) -> vici::Result<()> {
        let summary = match &self.work {
            Work::Text(text) => text.run(input, output, options),
            Work::Cases(cases) => cases.run(input, output, options),
        }?;
        self.bytes.fetch_add(summary.bytes, Relaxed);
        self.cases.fetch_add(summary.cases, Relaxed);
        Ok(())
    }
}

impl Job for Shifter {
    fn keeps_length(&self) -> bool {
        matches!(self.work, Work::Text(_))
    }

    fn run(&self, mut run: Run<'_>) -> vici::Result<()> {
        warn_of_encoding(self.encoding, &mut run)?;
        self.shift(run.input, run.output, run.options)
    }
}

/// Warns if no encoding was `given`, and the input looks as if it needs one.
pub fn warn_of_encoding(given: Option<Encoding>, run: &mut Run<'_>) -> vici::Result<()> {
    if given.is_none() && looks_double_byte(&mut run.input)? {
        (run.say)(format!(
            "{}: warning: this looks like CP949, Shift-JIS, GBK or Big5, where part of a character \
             can pass for a letter; name it with --encoding, or give --encoding bytes",
            run.entry.name()
        ));
    }
    Ok(())
}
