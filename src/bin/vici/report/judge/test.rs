//! The report of `judge test`.

use serde_json::json;

use super::excerpt::{counterexample, excerpt};
use super::{Printer, column_width, counted, format_memory, format_seconds, tally, warn_of_answer};
use crate::judge::set::{Case, Set};
use crate::judge::shrink::Counterexample;
use crate::judge::test::{Report, TestEvent};
use crate::judge::verdict::{CaseResult, Verdict};
use crate::judge::{Explanation, Problem};
use crate::report::explain::{self, BAD, GOOD, Look};

/// An explanation takes twenty times the memory of its case, and nobody reads one this long.
const MAX_EXPLAINED_BYTES: usize = 256 << 10;

/// Prints a line for each case as it is judged.
pub fn observer(out: &mut Printer, set: &Set) -> impl FnMut(TestEvent) + Send {
    let look = Look::for_stdout();
    let width = column_width(&Vec::from_iter(set.cases.iter().map(Case::name)));
    move |event| match event {
        TestEvent::Result(result) => {
            let CaseResult { name, verdict, usage, detail, .. } = result;
            let code =
                look.paint(if result.has_failed() { BAD } else { GOOD }, &format!("{verdict:3}"));
            let time = format_seconds(usage.seconds, " s");
            let memory = format_memory(usage.peak_memory);
            let cpu = format_seconds(usage.cpu_seconds, " s CPU");
            out.line(
                format!("{code}  {name:width$}  {time:>8}  {memory:>9}  {cpu}  {detail}")
                    .trim_end(),
            );
        }
        TestEvent::Warning(warning) => warn_of_answer(warning),
    }
}

pub fn summary(out: &mut Printer, report: &Report) {
    if let Some(error) = &report.compile_error {
        let code = Look::for_stdout().paint(BAD, &format!("{:3}", Verdict::CompileError));
        out.line(format_args!("{code}  {error}"));
    } else {
        report.set_faults.iter().for_each(|fault| out.line(fault));
        let tally = tally(&report.counts, report.set_faults.len());
        out.line(format_args!("{}: {tally}", counted(report.cases.len(), "case")));
    }
    if let Some(hint) = &report.hint {
        out.line(format_args!("hint: {hint}"));
    }
}

/// Ends the report, with the counterexample if there is one.
pub fn finish(out: &mut Printer, report: &Report, shrunk: Option<(&Problem, &Counterexample)>) {
    let mut json = json!(report);
    json["counterexample"] = json!(null);
    if let Some((problem, example)) = shrunk {
        out.line(counterexample("", example) + "\n");
        let text = explanation(problem, &example.input, Look::for_stdout());
        for line in excerpt(text.as_bytes(), |line| String::from_utf8_lossy(line).into_owned()) {
            out.line(line);
        }
        json["counterexample"] = json!(example);
        json["counterexample"]["explanation"] =
            explanation(problem, &example.input, Look::PLAIN).into();
    }
    out.json(&json);
}

fn explanation(problem: &Problem, input: &[u8], look: Look) -> String {
    if input.len() > MAX_EXPLAINED_BYTES {
        return String::new();
    }
    match (problem.explain)(input) {
        None => String::new(),
        Some(Explanation::Text(text)) => text,
        Some(Explanation::Fight(fight)) => {
            let mut text = Vec::new();
            // Writing to memory cannot fail.
            let _ = explain::write(&mut text, "By the rules", &fight, look);
            String::from_utf8_lossy(&text).into_owned()
        }
    }
}
