//! `vici gen`

use std::io::{self, Write};
use std::time::Instant;

use vici::Output;
use vici::workload::Workload;

use super::flags::{OutputFlags, ThreadsFlag, throughput};
use crate::files::destination::Sink;
use crate::progress::Progress;
use crate::size::parse_size;
use crate::status::{Failure, Result, Status, log};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What to generate
    kind: DataKind,

    /// How much: bytes, or K, M, G, T (powers of 1000) or KiB, MiB, GiB, TiB. Cases are kept whole
    #[arg(long, default_value = "1M", value_parser = parse_size)]
    size: u64,

    /// The shape of the cases [default for conquest: uniform]
    #[arg(long)]
    shape: Option<Shape>,

    /// Picks one of the possible outputs
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    threads: ThreadsFlag,

    /// Print bytes, seconds and GB/s on stderr
    #[arg(long, help_heading = "Speed")]
    stats: bool,
}

const EXAMPLES: &str = "\
Examples:
  vici gen text --size 1GiB -o text.txt
  vici gen caesar --shape short --size 100M -o cases.txt
  vici gen conquest --shape tiny --size 500M --seed 7 -o tiny.in";

#[derive(Clone, Copy, clap::ValueEnum)]
enum DataKind {
    /// Mixed-case prose
    Text,
    /// One "n text" case a line
    Caesar,
    /// A batch of fights
    Conquest,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shape {
    /// N and H in 1..1000, d in 0..1000; fights end early
    Uniform,
    /// N and H in 500..1000, d in 0..3; most fights run to the end
    Long,
    /// N in 1..8, H in 1..30, d in 0..12
    Tiny,
    /// One fight, which ends in its last third
    Giant,
    /// As uniform, with runs of spaces and tabs around the fields
    Untidy,
    /// N in 1..1000, H in 1..10^12, d of 7 to 10 digits; most fights run to the end
    Wide,
    /// For caesar: cases of 1 to 8 words
    Short,
}

pub fn run(args: &Args) -> Result {
    let started = Instant::now();
    let workload = match (args.kind, args.shape) {
        (DataKind::Text, None) => Workload::Text,
        (DataKind::Caesar, None) => Workload::CaesarCases,
        (DataKind::Caesar, Some(Shape::Short)) => Workload::ShortCaesarCases,
        (DataKind::Text | DataKind::Conquest, Some(Shape::Short)) => {
            return Err(Failure::new("--shape short is for `vici gen caesar` only"));
        }
        (DataKind::Text | DataKind::Caesar, Some(_)) => {
            return Err(Failure::new("this --shape is for `vici gen conquest` only"));
        }
        (DataKind::Conquest, None | Some(Shape::Uniform)) => Workload::Uniform,
        (DataKind::Conquest, Some(Shape::Long)) => Workload::Long,
        (DataKind::Conquest, Some(Shape::Tiny)) => Workload::Tiny,
        (DataKind::Conquest, Some(Shape::Giant)) => Workload::Giant,
        (DataKind::Conquest, Some(Shape::Untidy)) => Workload::Untidy,
        (DataKind::Conquest, Some(Shape::Wide)) => Workload::Wide,
    };
    let mut sink = Sink::open(args.output.path.as_ref())?.level(args.output.level)?;
    let total = || Some(args.size);
    let progress =
        if sink.is_terminal() { Progress::default() } else { Progress::for_bytes(total) };
    let mut writer = ProgressWriter { output: &mut sink.output, progress: &progress };
    let written = workload.write(args.size, args.seed, &mut writer, &args.threads.options());
    progress.finish();
    let bytes = written.map_err(|error| Failure::named(&sink.name, error))?;
    sink.finish()?;
    if args.stats {
        log(format_args!("{bytes} bytes, {}", throughput(started, bytes)));
    }
    Ok(Status::Done)
}

struct ProgressWriter<'a> {
    output: &'a mut Output,
    progress: &'a Progress,
}

impl Write for ProgressWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write(bytes).inspect(|&len| self.progress.update(|bar| bar.inc(len as u64)))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
