//! `vici judge grade`

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use same_file::is_same_file;
use vici::escape;

use super::setup::{self, settle_time_limit};
use super::{Json, status};
use crate::commands::flags::ExcludeFlag;
use crate::exclude::Excludes;
use crate::judge::grade::baseline::Baseline;
use crate::judge::grade::submissions::{Discovered, Finder};
use crate::judge::grade::{GradeEvent, GradeOptions, Report, grade};
use crate::judge::referee::Referee;
use crate::judge::rules::{Flags, Rules};
use crate::judge::run::on_interrupt;
use crate::judge::set::{Case, Set};
use crate::judge::validate::validate_inputs;
use crate::lock;
use crate::report::judge::announcement::{announce, describe_time_limit, warn};
use crate::report::judge::feedback::{self, Feedback};
use crate::report::judge::progress::JudgeProgress;
use crate::report::judge::{Printer, ReportFormat, grade as print};
use crate::status::{Failure, Result, Status};

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    setup: setup::Args,

    /// Sources, and folders or zips of them [default: check the Kattis package that --set names, or
    /// each in that folder, by its own submissions and input validators]
    #[arg(value_name = "PATH", required_unless_present = "set")]
    paths: Vec<PathBuf>,

    /// Take PATH for a learning platform's export, with a folder, an archive or files for each student
    #[arg(long, requires = "paths")]
    by_folder: bool,

    /// Of a submission's sources, only one that matches this may be its program
    #[arg(long, value_name = "GLOB")]
    entry: Option<String>,

    /// Run a submission on no case that cannot change its verdict, its points, or whether it is as
    /// expected
    #[arg(long)]
    fail_fast: bool,

    /// Write a text file for each submission into this folder, to hand back
    #[arg(long, value_name = "DIR")]
    feedback: Option<PathBuf>,

    /// Let the feedback show cases that the set keeps secret
    #[arg(long, requires = "feedback")]
    show_secret: bool,

    /// List whose verdict or points differ from those in this report of --json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Write the marks to this file, whole or not at all. A name in .csv or .json sets the format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Add each failing submission's minimal case
    #[arg(long)]
    shrink: bool,

    /// Print a table for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,

    /// Start the CSV with a byte order mark, so that Excel reads it as UTF-8
    #[arg(long)]
    bom: bool,

    #[command(flatten)]
    json: Json,

    #[command(flatten)]
    exclude: ExcludeFlag,
}

const EXAMPLES: &str = "\
Examples:
  vici judge grade caesar class/ --shrink
  vici judge grade any export.zip --by-folder --set tests.zip --feedback notes/
  vici judge grade any export.zip --by-folder --set tests.zip -o marks.csv
  vici judge grade any --set package/";

pub fn run(args: &Args) -> Result {
    if args.shrink {
        args.setup.require_solver("--shrink")?;
    }
    let format = args.format();
    if args.bom && !matches!(format, ReportFormat::Csv { .. }) {
        return Err(Failure::new("--bom is for --csv"));
    }
    let flags = args.setup.flags(args.entry.as_deref())?;
    let sandbox = args.setup.workbench.sandbox(true)?;
    let baseline = args.baseline.as_deref().map(Baseline::read).transpose()?;
    let sets = args.open_sets()?;
    let rules = sets.iter().map(|set| Rules::resolve(flags, set));
    let rules: Vec<Rules> = rules.collect::<std::result::Result<_, _>>()?;
    let memory_limit = rules.iter().filter_map(|rules| rules.memory_limit).max();
    let workbench = args.setup.workbench.open(&sets, memory_limit, sandbox)?;

    let mut submissions = Vec::new();
    let mut faults = Vec::new();
    // Each set, with its referee and the indices of its submissions.
    let mut problems = Vec::new();
    for (set, rules) in sets.iter().zip(rules) {
        let mut referee = Referee::new(&workbench, flags, rules)?;
        let found = prepare(args, &mut referee, flags, set)?;
        let first = submissions.len();
        submissions.extend(found.submissions);
        faults.extend(found.faults);
        problems.push((set, referee, first..submissions.len()));
    }
    let is_contest = sets.len() > 1;
    if is_contest {
        submissions.iter_mut().for_each(|submission| submission.name.clone_from(&submission.path));
    }
    let open = |folder| Feedback::prepare(folder, &submissions, args.show_secret);
    let feedback = args.feedback.as_deref().map(open).transpose()?;
    let mut out = Printer::to(args.output.as_ref(), format)?;

    let report = Arc::new(Mutex::new(Report::new(submissions.len())));
    lock(&report).set_faults = faults;
    let progress = JudgeProgress::new();
    let steps =
        problems.iter().map(|(set, _, indices)| indices.len() * (1 + set.cases.len())).sum();
    on_interrupt(Some(Box::new({
        let (report, bar) = (Arc::clone(&report), progress.bar.clone());
        move || {
            bar.finish();
            print::write_unfinished(format, &mut lock(&report));
        }
    })));
    let options = GradeOptions {
        fail_fast: args.fail_fast,
        shrink: args.shrink,
        checks_package: args.paths.is_empty(),
    };
    let observe = |set: &Set, event: GradeEvent| match event {
        GradeEvent::StepDone => progress.step_done(steps),
        GradeEvent::CaseFailed(index, case, result, stdout) => {
            feedback.iter().for_each(|it| it.record_failure(index, case, result, stdout));
        }
        GradeEvent::TimeLimitDerived(derived) if is_contest => {
            let name = escape::path(&set.path);
            progress.bar.log(format!("{name}: {}", describe_time_limit(derived)));
        }
        GradeEvent::TimeLimitDerived(derived) => progress.bar.log(describe_time_limit(derived)),
        GradeEvent::Shrinking(name, event) => progress.shrinking(&format!("{name}: "), event),
    };
    let graded = problems.into_iter().try_for_each(|(set, mut referee, indices)| {
        let observe = |event: GradeEvent| observe(set, event);
        grade(&mut referee, set, (&submissions, indices), options, &report, &observe)
    });
    on_interrupt(None);
    progress.bar.finish();
    graded?;

    let mut report = lock(&report);
    report.summarize();
    report.changes = baseline.map(|baseline| baseline.changes(&report.submissions));
    print::write(&mut out, &report);
    let mut worst = if report.errors.is_empty() { status(report.ok) } else { Status::Error };
    if let Some(feedback) = feedback {
        worst = worst.max(feedback.write(&report.submissions));
    }
    out.finish(worst)
}

/// Does all for `set` that comes before grading.
fn prepare(args: &Args, referee: &mut Referee, flags: Flags, set: &Set) -> Result<Discovered> {
    announce(set, referee, true);
    let mut found = find(args, referee, set)?;
    if !args.paths.is_empty() {
        settle_time_limit(referee, flags, set)?;
    } else if set.config.input_validators.is_empty() {
        warn(&set.path, "it has no input validator");
    } else {
        found.faults.extend(validate_inputs(referee.workbench, set)?);
    }
    Ok(found)
}

/// The submissions, none of which a program can read or the marks would replace.
fn find(args: &Args, referee: &Referee, set: &Set) -> Result<Discovered> {
    let marks = args.output.as_ref().filter(|marks| marks.is_file());
    let is_marks = |path: &Path| marks.is_some_and(|it| is_same_file(path, it).unwrap_or(false));
    let is_source = |path: &Path| referee.workbench.languages.for_path(path).is_some();
    if let Some(marks) = marks
        && (is_source(marks)
            || set.cases.iter().flat_map(Case::files).any(|it| is_marks(it.path())))
    {
        return Err(Failure::with_path(marks, "-o would replace a source or a case"));
    }
    let is_output = |path: &Path| {
        is_marks(path) || args.feedback.as_ref().is_some_and(|it| feedback::is_feedback(path, it))
    };
    let finder = Finder {
        set,
        builder: referee.builder(),
        excludes: &args.exclude.patterns()?,
        by_folder: args.by_folder,
        is_output: &is_output,
    };
    let found = finder.find(&args.paths)?;
    found.ignored.iter().for_each(|path| warn(path, "it is taken for no submission"));
    if found.submissions.is_empty() {
        let cause = "no submission was found";
        let in_package = args.paths.is_empty().then(|| Failure::with_path(&set.path, cause));
        return Err(in_package.unwrap_or_else(|| Failure::new(cause)));
    }
    let paths = found.submissions.iter().map(|submission| &submission.path);
    referee.workbench.keep_private(paths.chain(&args.paths).map(PathBuf::as_path))?;
    Ok(found)
}

impl Args {
    /// Each package in a contest's folder is checked, and a class is graded on one problem.
    fn open_sets(&self) -> Result<Vec<Set>> {
        if !self.paths.is_empty() {
            return Ok(vec![self.setup.open_one_set(&Excludes::default())?]);
        }
        let mut sets = self.setup.open_sets(&Excludes::default())?;
        if sets.len() > 1 && sets[0].config.format.is_none() {
            warn(&sets.remove(0).path, "the cases outside its packages are skipped");
        }
        Ok(sets)
    }

    fn format(&self) -> ReportFormat {
        let extension = self.output.as_ref().and_then(|path| path.extension());
        let is_named = |wanted: &str| extension.is_some_and(|it| it.eq_ignore_ascii_case(wanted));
        if self.csv || (!self.json.json && is_named("csv")) {
            ReportFormat::Csv { bom: self.bom }
        } else if is_named("json") {
            ReportFormat::Json
        } else {
            self.json.format()
        }
    }
}
