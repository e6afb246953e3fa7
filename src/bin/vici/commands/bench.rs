//! `vici bench`: times the jobs, or compares two runs.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use indicatif::{ProgressBar, ProgressFinish};
use vici::escape;

use crate::bench;
use crate::bench::compare::SavedRun;
use crate::bench::measure::Bench;
use crate::bench::process::UserProgram;
use crate::bench::report::{Report, Row, Trend};
use crate::bench::route::Route;
use crate::bench::selection::{MAX_THREADS, MAX_TOTAL_BYTES, Selection};
use crate::bench::table_spec::TableSpec;
use crate::bench::user_file::UserFile;
use crate::files::destination::{Sink, is_stdout};
use crate::files::inputs::{Entry, regular_file};
use crate::progress;
use crate::report::bench::{chart, format, text};
use crate::report::{counted, json_line};
use crate::size::parse_size;
use crate::status::{Failure, Result, Status, log};

#[derive(clap::Args)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", text::legend(&|_| true).trim_end()))]
pub struct Args {
    /// Measure only these jobs, workloads, routes or contenders, such as conquest, tiny, pipe or avx2
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,

    /// Time this source too, which does the job from stdin to stdout; it may be repeated
    #[arg(long, value_name = "SOURCE")]
    program: Vec<PathBuf>,

    /// A TOML table that adds languages, or changes how they are built and run
    #[arg(long, value_name = "FILE", requires = "program")]
    languages: Option<PathBuf>,

    /// Time this command too; no shell reads it
    #[arg(value_name = "CMD", last = true)]
    command: Vec<OsString>,

    /// Time whole processes on real files in FOLDER, or here, beside cat, cp and the compressors
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = DEFAULT_FOLDER)]
    io: Option<PathBuf>,

    /// Show what would be measured, and what else could be
    #[arg(long, conflicts_with_all = ["json", "chart"])]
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
    #[arg(conflicts_with_all = ["program", "command", "io"])]
    load: Option<PathBuf>,

    /// Show each row's change against a saved --json report; with no filter, measure what that did
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Exit with 1 if a row has lost over PERCENT of its speed, or with 2 if noise leaves that open
    #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = percent)]
    threshold: Option<f64>,

    /// Also draw the report as an SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,

    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
}

/// For `--io`. The temporary folder is often in memory, and not on the user's disk.
const DEFAULT_FOLDER: &str = ".";

const EXAMPLES: &str = "\
Examples:
  vici bench
  vici bench text -- tr A-Za-z N-ZA-Mn-za-m
  vici bench conquest tiny --program mine.cpp --program old.py
  vici bench --io=/mnt/data
  vici bench text --size 16KiB,1M,256M --chart sizes.svg
  vici bench --input notes.txt
  vici bench --json > before.json
  vici bench --baseline before.json --threshold 10";

pub fn run(args: &Args) -> Result {
    // Every argument is checked before the measuring, which takes long.
    let programs = args.programs();
    let selection =
        Selection::new(&args.filters, &args.size, &args.threads, args.io.is_some(), &programs);
    let selection = selection.map_err(Failure::new)?;
    let saved = args.baseline.as_ref().map(load).transpose()?;
    let saved = saved.map(|report| SavedRun { report, threshold: args.threshold });
    let loaded = args.load.as_ref().map(load).transpose()?;
    let input = args.input.as_ref().map(|path| Entry::new(Some(path)));
    let selections = match &saved {
        Some(saved) if args.repeats_baseline() => {
            if saved.report.has_folder && args.io.is_none() {
                return Err(Failure::new("the baseline measured an --io=FOLDER; give it again"));
            }
            let file = input.as_ref().map(workload_name);
            let tables = saved.report.tables.iter();
            let again = tables.map(|table| Selection::of_saved(table, &programs, file.as_deref()));
            again.collect::<vici::Result<_>>().map_err(Failure::new)?
        }
        _ => vec![selection.clone()],
    };
    let specs = match &input {
        Some(input) => file_tables(&selections, input)?,
        None => selections.iter().flat_map(Selection::tables).collect(),
    };
    selection.check(&specs).map_err(Failure::new)?;
    if args.list {
        let may_add = input.is_none() && !args.repeats_baseline();
        let optional = if may_add { selection.optional_tables() } else { Vec::new() };
        let list = text::list(&specs, &optional, io::stdout().is_terminal());
        return Sink::print(None, list.as_bytes()).map(|()| Status::Done);
    }
    let chart = args.chart.as_ref().map(|path| open_chart(path, args)).transpose()?;

    let measured = loaded.map_or_else(|| measure(args, specs, saved.as_ref()), Ok);
    let mut report = match (measured, input) {
        (Ok(report), _) => report,
        (Err(bench::Error::WrongProgram(message)), _) => {
            log(message);
            return Ok(Status::Fault);
        }
        (Err(bench::Error::Input(error)), Some(input)) => return Err(input.failed(error)),
        (Err(error), _) => return Err(Failure::new(error)),
    };
    if let Some(saved) = &saved {
        saved.compare(&mut report);
    }

    let output = if args.json { json_line(&report)? } else { text::report(&report) };
    let printed = Sink::print(None, output.as_bytes());
    if let Some(mut sink) = chart {
        sink.write(chart::draw(&report).as_bytes())?;
        sink.finish()?;
    }
    text::warnings(&report).into_iter().for_each(log);
    match (printed, args.threshold) {
        // A check keeps its exit status even if nobody reads its report.
        (Ok(()) | Err(Failure::ClosedPipe), Some(threshold)) => {
            let repeated = saved.filter(|_| args.repeats_baseline()).map(|saved| saved.report);
            check_threshold(&report, threshold, repeated.as_ref())
        }
        (printed, _) => printed.map(|()| Status::Done),
    }
}

impl Args {
    /// Each once, as a report finds a row by its name.
    fn programs(&self) -> Vec<UserProgram> {
        let mut programs = Vec::new();
        for source in self.program.iter().cloned().map(UserProgram::Source) {
            if !programs.contains(&source) {
                programs.push(source);
            }
        }
        if let [name, args @ ..] = &self.command[..] {
            programs.push(UserProgram::Command(name.clone(), args.to_vec()));
        }
        programs
    }

    /// Whether the baseline says what to measure, as no other argument does.
    fn repeats_baseline(&self) -> bool {
        let is_narrowed =
            !self.filters.is_empty() || !self.size.is_empty() || !self.threads.is_empty();
        self.baseline.is_some() && self.load.is_none() && !is_narrowed
    }
}

fn load(path: &PathBuf) -> Result<Report> {
    let entry = Entry::new(Some(path));
    Report::load(entry.open()?).map_err(|error| entry.failed(error))
}

/// The name without its folder, so that a saved run still matches from elsewhere.
fn workload_name(input: &Entry) -> String {
    match input.path.file_name() {
        Some(name) if name != "-" => name.to_string_lossy().into_owned(),
        _ => input.name(),
    }
}

fn file_tables(selections: &[Selection], input: &Entry) -> Result<Vec<TableSpec>> {
    let job = selections.first().map_or(Ok(None), Selection::file_job).map_err(Failure::new)?;
    let largest = selections.iter().filter_map(|selection| selection.sizes.last()).max().copied();
    let file = UserFile::read(workload_name(input), input.open()?, job, largest);
    let file = Rc::new(file.map_err(|error| input.failed(error))?);
    let mut specs = Vec::new();
    for selection in selections {
        specs.extend(selection.file_tables(&file).map_err(|error| input.failed(error))?);
    }
    if let (None, Some(spec)) = (largest, specs.first())
        && file.is_longer_than(spec.size)
    {
        let name = input.name();
        let megabytes = spec.size / 1_000_000;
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
        let inputs =
            [&args.input, &args.load, &args.baseline, &args.languages].into_iter().flatten();
        let named_files = args.command.iter().map(Path::new).filter(|word| word.is_file());
        for input in inputs.chain(&args.program).map(PathBuf::as_path).chain(named_files) {
            if Entry::new(Some(&input.into())).is_same_file(&chart)? {
                return refusal("the chart would replace an input");
            }
        }
    }
    Sink::open(Some(path))
}

fn measure(args: &Args, specs: Vec<TableSpec>, saved: Option<&SavedRun>) -> bench::Result<Report> {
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
    let mut routes = specs.iter().filter_map(TableSpec::route);
    let parent = match &args.io {
        Some(folder) => folder.clone(),
        None if routes.all(|route| route == Route::ToNull) => env::temp_dir(),
        None => PathBuf::from(DEFAULT_FOLDER),
    };
    let mut bench = Bench::new(specs, &parent, args.languages.as_deref())?;
    bench.report.has_folder = args.io.is_some() && parent != Path::new(DEFAULT_FOLDER);
    bar.suspend(|| bench.notes.iter().for_each(log));
    bench.measure(&|done| show("measuring", done))?;
    if let Some(saved) = saved {
        bench.remeasure(saved, &|done| show("measuring again", done))?;
    }
    Ok(bench.report)
}

/// A row passes only if the baseline has it, and the estimate of its loss is within the `threshold`. If
/// the run has `repeated` a saved one, it must have judged all of that one's rows.
fn check_threshold(report: &Report, threshold: f64, repeated: Option<&Report>) -> Result {
    let judged = report.rows().filter_map(Row::trend).count();
    if judged == 0 {
        return Err(Failure::new("none of vici's rows is in the baseline, so nothing was checked"));
    }
    if report.count(Trend::Slower) > 0 {
        return Ok(Status::Fault);
    }
    for table in &report.tables {
        let mut rows = table.rows.iter();
        if let Some(row) = rows.find(|row| row.kind.is_judged() && row.change.is_none()) {
            let name = escape::quote(row.name.as_bytes());
            let title = escape::text(format::title(table).as_bytes());
            let why = format!("{title}: {name} is not in the baseline, so it was not checked");
            return Err(Failure::new(why));
        }
    }
    let saved_rows = repeated.into_iter().flat_map(Report::rows);
    let wanted = saved_rows.filter(|row| row.kind.is_judged()).count();
    if wanted > judged {
        return Err(Failure::new(format!(
            "{} of the baseline could not be checked here; name what to measure, or save it again",
            counted(wanted - judged, "row")
        )));
    }
    let changes = report.rows().filter_map(|row| row.change);
    let unsettled = changes.filter(|change| change.trend.is_some() && change.percent < -threshold);
    match unsettled.count() {
        0 => Ok(Status::Done),
        count => Err(Failure::new(format!(
            "{} may have lost over {threshold}%, and the machine is too noisy to tell",
            counted(count, "row")
        ))),
    }
}

fn size(text: &str) -> std::result::Result<usize, &'static str> {
    match usize::try_from(parse_size(text.trim())?) {
        Ok(size @ 1..=MAX_TOTAL_BYTES) => Ok(size),
        _ => Err("expected a size from 1 byte to 2G"),
    }
}

fn threads(text: &str) -> std::result::Result<usize, &'static str> {
    match text.trim().parse() {
        Ok(count @ 1..=MAX_THREADS) => Ok(count),
        _ => Err("expected a count from 1 to 1024"),
    }
}

fn percent(text: &str) -> std::result::Result<f64, &'static str> {
    match text.trim_end_matches('%').trim().parse() {
        Ok(percent @ 0.0..100.0) => Ok(percent),
        _ => Err("expected a percentage from 0 to under 100"),
    }
}
