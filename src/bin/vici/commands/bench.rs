//! `vici bench`

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use vici::escape;

use crate::bench::compare::Baseline;
use crate::bench::measure::Bench;
use crate::bench::own::OwnFile;
use crate::bench::plan::{Choice, MOST_BYTES, Source, Trial};
use crate::bench::report::{Report, Verdict};
use crate::bench::saved;
use crate::files::destination::{Sink, is_stdout};
use crate::files::inputs::{Entry, regular_file};
use crate::report::bench::{chart, notes, text};
use crate::report::json_line;
use crate::size::parse_size;
use crate::status::{Failure, Result, Status, say};

/// Measure the jobs in memory, against scalar baselines or an earlier run
///
/// A default run takes about 20 seconds. Every contender's answer is checked before it is timed.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Measure only these jobs, workloads or contenders, such as conquest, tiny or avx2
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,

    /// Show what would be measured, and what else could be
    #[arg(long, conflicts_with_all = ["json", "baseline", "chart"])]
    list: bool,

    /// Measure at each of these sizes, such as 16KiB,1M,256M
    #[arg(long, value_name = "SIZE,...", value_delimiter = ',', value_parser = size)]
    size: Vec<usize>,

    /// Measure on each of these thread counts [default: powers of two, and every core]
    #[arg(short = 'j', long, value_name = "N,...", value_delimiter = ',', value_parser = threads)]
    threads: Vec<usize>,

    /// Measure the start of your own text, Caesar cases or batch; - is standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// Measure nothing, and take the figures from a saved --json report
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["filters", "list", "size", "threads", "input"])]
    load: Option<PathBuf>,

    /// Show each row's change against a saved --json report
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Exit with 1 if vici has lost over PERCENT of its speed in a row, beyond the noise
    #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = percent)]
    threshold: Option<f64>,

    /// Also draw the report as an SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,

    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "\
Examples:
  vici bench
  vici bench text --size 16KiB,1M,256M --chart sizes.svg
  vici bench --input notes.txt
  vici bench --json > before.json
  vici bench --baseline before.json --threshold 10";

/// Where the figures are to come from.
enum Work {
    Measure(Vec<Trial>),
    Loaded(Box<Report>),
}

pub fn run(args: &Args) -> Result {
    let choice = Choice::new(&args.filters, &args.size, &args.threads).map_err(Failure::new)?;
    // All that can be refused is refused before the measuring.
    let baseline = args.baseline.as_ref().map(load).transpose()?;
    let baseline = baseline.map(|report| Baseline { report, threshold: args.threshold });
    let work = match (&args.load, &args.input) {
        (Some(path), _) => Work::Loaded(Box::new(load(path)?)),
        (None, Some(path)) => Work::Measure(own_trials(&choice, path)?),
        (None, None) => Work::Measure(choice.trials().map_err(Failure::new)?),
    };
    let chart = args.chart.as_ref().map(|path| open_chart(path, args)).transpose()?;
    let report = match work {
        Work::Measure(trials) if args.list => {
            let more = if args.input.is_none() { choice.on_request() } else { Vec::new() };
            return Sink::print(None, text::list(&trials, &more).as_bytes()).map(|()| Status::Done);
        }
        Work::Measure(trials) => measure(trials, baseline.as_ref()).map_err(|error| {
            args.input
                .as_ref()
                .map_or(Failure::new(&error), |it| Entry::new(Some(it)).failed(error))
        })?,
        Work::Loaded(report) => match &baseline {
            Some(baseline) => baseline.compare(*report),
            None => *report,
        },
    };

    let shown = if args.json { json_line(&report)? } else { text::report(&report) };
    let printed = Sink::print(None, shown.as_bytes());
    if let Some(mut sink) = chart {
        sink.write(chart::draw(&report).as_bytes())?;
        sink.finish()?;
    }
    notes::warnings(&report).into_iter().for_each(say);
    match printed {
        // A check keeps its status even if nobody reads its report.
        Ok(()) | Err(Failure::ClosedPipe) => status(&report),
        Err(failure) => Err(failure),
    }
}

fn load(path: &PathBuf) -> Result<Report> {
    let entry = Entry::new(Some(path));
    saved::load(entry.open()?).map_err(|error| entry.failed(error))
}

fn own_trials(choice: &Choice, path: &PathBuf) -> Result<Vec<Trial>> {
    let (entry, job) = (Entry::new(Some(path)), choice.own_job().map_err(Failure::new)?);
    // The name without its folder, so that a baseline still matches from elsewhere.
    let name = match path.file_name() {
        Some(name) if name != "-" => name.to_string_lossy().into_owned(),
        _ => entry.name(),
    };
    let trials = OwnFile::read(name, entry.open()?, job, choice.largest_size())
        .and_then(|file| choice.trials_on(file))
        .map_err(|error| entry.failed(error))?;
    if let Some(Trial { size, source: Source::Own(file), .. }) = trials.last()
        && choice.largest_size().is_none()
        && file.is_cut_at(*size)
    {
        let (name, megabytes) = (entry.name(), size / 1_000_000);
        say(format_args!("{name}: measuring its first {megabytes} MB; --size takes more or less"));
    }
    Ok(trials)
}

fn open_chart(path: &PathBuf, args: &Args) -> Result<Sink> {
    let refusal = |why| Err(Failure::new(format_args!("{}: {why}", escape::path(path))));
    if is_stdout(path) {
        return refusal("the report goes there, so name a file for the chart");
    }
    if let Some(chart) = regular_file(path)? {
        for input in [&args.input, &args.load, &args.baseline].into_iter().flatten() {
            if Entry::new(Some(input)).is(&chart)? {
                return refusal("the chart would replace an input");
            }
        }
    }
    Sink::open(Some(path), &[])
}

fn measure(trials: Vec<Trial>, baseline: Option<&Baseline>) -> vici::Result<Report> {
    const STEPS: u64 = 1000;
    if cfg!(debug_assertions) {
        say("warning: this is a debug build; for real figures, build with --release");
    }
    // It draws only on a terminal, and only between samples.
    let style = ProgressStyle::with_template("{msg:20} {wide_bar} {percent:>3}%");
    let bar = ProgressBar::new(STEPS)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    let show = |stage: &'static str, done: f64| {
        bar.set_position((done * STEPS as f64) as u64);
        bar.set_message(stage);
    };
    show("checking answers", 0.0);
    let mut bench = Bench::new(trials)?;
    if bench.lacks_a_plain_solver() {
        bar.suspend(|| {
            say("the plain solver cannot read this file, so vici's scalar code is the baseline");
        });
    }
    bench.measure(|done| show("measuring", done))?;
    match baseline {
        Some(baseline) => baseline.settle(&mut bench, |done| show("measuring again", done)),
        None => Ok(bench.report()),
    }
}

fn status(report: &Report) -> Result {
    let Some(comparison) = &report.comparison else { return Ok(Status::Done) };
    match comparison.threshold_percent {
        None => Ok(Status::Done),
        Some(_) if report.rows().all(|row| row.verdict().is_none()) => {
            Err(Failure::new("none of vici's rows is in the baseline, so nothing was checked"))
        }
        Some(_) if report.count(Verdict::Slower) > 0 => Ok(Status::Fault),
        Some(_) => Ok(Status::Done),
    }
}

fn size(text: &str) -> std::result::Result<usize, &'static str> {
    let size = usize::try_from(parse_size(text.trim())?).ok();
    size.filter(|size| (1..=MOST_BYTES).contains(size)).ok_or("expected a size from 1 byte to 2G")
}

fn threads(text: &str) -> std::result::Result<usize, &'static str> {
    let count = text.trim().parse().ok();
    count.filter(|count| (1..=1024).contains(count)).ok_or("expected a count from 1 to 1024")
}

fn percent(text: &str) -> std::result::Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').trim().parse().ok();
    percent
        .filter(|it| (0.0..100.0).contains(it))
        .ok_or("expected a percentage from 0 to under 100")
}
