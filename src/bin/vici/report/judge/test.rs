//! The report of `judge test`.

use serde::Serialize;

use super::{Printer, cells, counted, counterexample, warn_of_doubt};
use crate::judge::Problem;
use crate::judge::set::Set;
use crate::judge::shrink::Counterexample;
use crate::judge::test::{Report, TestEvent};
use crate::judge::verdict::{Judged, Verdict};
use crate::report::explain::{BAD, GOOD, Look};

/// Prints a line for each case as it is judged.
pub struct Log {
    look: Look,
    name_width: usize,
}

impl Log {
    pub fn new(set: &Set) -> Self {
        let name_width = set.cases.iter().map(|case| case.name().chars().count()).max();
        Self { look: Look::of_stdout(), name_width: name_width.unwrap_or(0) }
    }

    pub fn event(&self, out: &mut Printer, event: TestEvent) {
        match event {
            TestEvent::Result(case) => out.line(self.row(case).trim_end()),
            TestEvent::SetFault(fault) => out.line(fault),
            TestEvent::Warning(doubt) => warn_of_doubt(doubt),
        }
    }

    fn row(&self, case: &Judged) -> String {
        let Judged { name, verdict, usage, detail, .. } = case;
        let code =
            self.look.paint(if case.has_failed() { BAD } else { GOOD }, &format!("{verdict:3}"));
        let (time, memory) = (cells::seconds(usage.seconds), cells::memory(usage.peak_memory));
        let cpu =
            usage.cpu_seconds.map(|cpu| cells::seconds(Some(cpu)) + " CPU").unwrap_or_default();
        format!("{code}  {name:0$}  {time:>8}  {memory:>9}  {cpu}  {detail}", self.name_width)
    }
}

pub fn summary(out: &mut Printer, report: &Report) {
    if let Some(error) = &report.compile_error {
        let code = Look::of_stdout().paint(BAD, &format!("{:3}", Verdict::CompileError));
        return out.line(format_args!("{code}  {error}"));
    }
    let tally = cells::tally(&report.counts, report.set_faults.len());
    out.line(format_args!("{}: {tally}", counted(report.cases.len(), "case")));
    if let Some(hint) = &report.hint {
        out.line(format_args!("hint: {hint}"));
    }
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    report: &'a Report,
    counterexample: Option<Explained<'a>>,
}

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    example: &'a Counterexample,
    explanation: String,
}

/// Ends the report.
pub fn conclusion(
    out: &mut Printer,
    report: &Report,
    shrunk: Option<(&dyn Problem, &Counterexample)>,
) {
    if let Some((problem, example)) = shrunk {
        out.line(counterexample::text("", example));
        counterexample::write_explanation(out, problem, &example.input);
    }
    let counterexample = shrunk.map(|(problem, example)| Explained {
        example,
        explanation: counterexample::explanation(problem, &example.input, Look::PLAIN),
    });
    out.json(&Document { report, counterexample });
}
