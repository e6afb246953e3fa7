//! `vici bench`: times the jobs, or compares two runs.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::rc::Rc;

use indicatif::{ProgressBar, ProgressFinish};
use vici::escape;

use crate::bench::compare::SavedRun;
use crate::bench::measure::Bench;
use crate::bench::report::{Report, Trend};
use crate::bench::selection::{MAX_TOTAL_BYTES, Selection, TableSpec};
use crate::bench::user_file::UserFile;
use crate::files::destination::{Sink, is_stdout};
use crate::files::inputs::{Entry, regular_file};
use crate::progress;
use crate::report::bench::{chart, text};
use crate::report::json_line;
use crate::size::parse_size;
use crate::status::{Failure, Result, Status, log};

#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", text::legend(&|_| true).trim_end()))]
pub struct Args {
    /// Measure only these jobs, workloads or contenders, such as conquest, tiny or avx2
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,

    /// Show what would be measured, and what else could be
    #[arg(long, conflicts_with_all = ["json", "baseline", "chart"])]
    list: bool,

    /// Measure at each of these sizes, such as 16KiB,1M,256M [default: 256KiB,256M of text, 8M of cases]
    #[arg(long, value_name = "SIZE,...", value_delimiter = ',', value_parser = size)]
    size: Vec<usize>,

    /// Measure on each of these thread counts [default: powers of two, and every core]
    #[arg(short = 'j', long, value_name = "N,...", value_delimiter = ',', value_parser = threads)]
    threads: Vec<usize>,

    /// Measure the start of your own text, Caesar cases or conquest batch; - is standard input
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,

    /// Measure nothing, and take the figures from a saved --json report
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["filters", "list", "size", "threads", "input"])]
    load: Option<PathBuf>,

    /// Show each row's change against a saved --json report
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Exit with 1 if any of vici's rows has lost over PERCENT of its speed, beyond the noise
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

pub fn run(args: &Args) -> Result {
    // Every argument is checked before the measuring, which takes long.
    let selection =
        Selection::new(&args.filters, &args.size, &args.threads).map_err(Failure::new)?;
    let saved = args.baseline.as_ref().map(load).transpose()?;
    let saved = saved.map(|report| SavedRun { report, threshold: args.threshold });
    let loaded = args.load.as_ref().map(load).transpose()?;
    let input = args.input.as_ref().map(|path| Entry::new(Some(path)));
    let specs = match &input {
        Some(input) => file_tables(&selection, input)?,
        None => selection.tables().map_err(Failure::new)?,
    };
    if args.list {
        let optional = if input.is_none() { selection.optional_tables() } else { Vec::new() };
        let list = text::list(&specs, &optional, io::stdout().is_terminal());
        return Sink::print(None, list.as_bytes()).map(|()| Status::Done);
    }
    let chart = args.chart.as_ref().map(|path| open_chart(path, args)).transpose()?;

    let mut report = match loaded {
        Some(report) => report,
        None => measure(specs, saved.as_ref()).map_err(|error| match input {
            Some(input) => input.failed(error),
            None => Failure::new(error),
        })?,
    };
    if let Some(saved) = saved {
        saved.compare(&mut report);
    }

    let output = if args.json { json_line(&report)? } else { text::report(&report) };
    let printed = Sink::print(None, output.as_bytes());
    if let Some(mut sink) = chart {
        sink.write(chart::draw(&report).as_bytes())?;
        sink.finish()?;
    }
    text::warnings(&report).into_iter().for_each(log);
    match printed {
        // A check keeps its exit status even if nobody reads its report.
        Ok(()) | Err(Failure::ClosedPipe) if args.threshold.is_some() => check_threshold(&report),
        printed => printed.map(|()| Status::Done),
    }
}

fn load(path: &PathBuf) -> Result<Report> {
    let entry = Entry::new(Some(path));
    Report::load(entry.open()?).map_err(|error| entry.failed(error))
}

fn file_tables(selection: &Selection, input: &Entry) -> Result<Vec<TableSpec>> {
    let job = selection.file_job().map_err(Failure::new)?;
    // The name without its folder, so that a saved run still matches from elsewhere.
    let name = match input.path.file_name() {
        Some(name) if name != "-" => name.to_string_lossy().into_owned(),
        _ => input.name(),
    };
    let file = UserFile::read(name, input.open()?, job, selection.sizes.last().copied());
    let file = Rc::new(file.map_err(|error| input.failed(error))?);
    let specs = selection.file_tables(&file).map_err(|error| input.failed(error))?;
    if selection.sizes.is_empty() && file.is_longer_than(specs[0].size) {
        let name = input.name();
        let megabytes = specs[0].size / 1_000_000;
        log(format_args!("{name}: measuring its first {megabytes} MB; --size takes more or less"));
    }
    Ok(specs)
}

fn open_chart(path: &PathBuf, args: &Args) -> Result<Sink> {
    let refusal = |why| Err(Failure::new(format_args!("{}: {why}", escape::path(path))));
    if is_stdout(path) {
        return refusal("the report goes there, so name a file for the chart");
    }
    if let Some(chart) = regular_file(path)? {
        for input in [&args.input, &args.load, &args.baseline].into_iter().flatten() {
            if Entry::new(Some(input)).is_same_file(&chart)? {
                return refusal("the chart would replace an input");
            }
        }
    }
    Sink::open(Some(path))
}

fn measure(specs: Vec<TableSpec>, saved: Option<&SavedRun>) -> vici::Result<Report> {
    const STEPS: u64 = 1000;
    if cfg!(debug_assertions) {
        log("warning: this is a debug build; for real figures, build with --release");
    }
    // It draws only on a terminal, and only between samples.
    let bar = ProgressBar::new(STEPS)
        .with_style(progress::style("{msg:20} {wide_bar} {percent:>3}%"))
        .with_finish(ProgressFinish::AndClear);
    let show = |stage: &'static str, done: f64| {
        bar.set_position((done * STEPS as f64) as u64);
        bar.set_message(stage);
    };
    show("checking answers", 0.0);
    let mut bench = Bench::new(specs)?;
    if bench.has_fallback_baseline() {
        bar.suspend(|| {
            log("the plain solver cannot read this file, so vici's scalar code is the baseline");
        });
    }
    bench.measure(&|done| show("measuring", done))?;
    if let Some(saved) = saved {
        bench.remeasure(saved, &|done| show("measuring again", done))?;
    }
    Ok(bench.report)
}

fn check_threshold(report: &Report) -> Result {
    if report.rows().all(|row| row.trend().is_none()) {
        return Err(Failure::new("none of vici's rows is in the baseline, so nothing was checked"));
    }
    Ok(if report.count(Trend::Slower) > 0 { Status::Fault } else { Status::Done })
}

fn size(text: &str) -> std::result::Result<usize, &'static str> {
    match usize::try_from(parse_size(text.trim())?) {
        Ok(size @ 1..=MAX_TOTAL_BYTES) => Ok(size),
        _ => Err("expected a size from 1 byte to 2G"),
    }
}

fn threads(text: &str) -> std::result::Result<usize, &'static str> {
    match text.trim().parse() {
        Ok(count @ 1..=1024) => Ok(count),
        _ => Err("expected a count from 1 to 1024"),
    }
}

fn percent(text: &str) -> std::result::Result<f64, &'static str> {
    match text.trim_end_matches('%').trim().parse() {
        Ok(percent @ 0.0..100.0) => Ok(percent),
        _ => Err("expected a percentage from 0 to under 100"),
    }
}
