//! The report of `judge test`.

use serde::Serialize;
use vici::escape;

use super::{Printer, counted};
use crate::judge::run::Memory;
use crate::judge::set::Set;
use crate::judge::test::{Counterexample, Event, Judged, Report, Verdict};
use crate::judge::{Explanation, Problem};
use crate::report::explain::{self, BAD, GOOD, Look};
use crate::status::say;

/// How much of an input, an output or an explanation is shown.
const SHOWN_LINES: usize = 60;
const SHOWN_BYTES: usize = 200;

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

    pub fn event(&self, out: &mut Printer, event: Event<'_>) {
        match event {
            Event::Judged(case) => out.line(self.row(case).trim_end()),
            Event::Flaw(fault) => out.fault(fault),
            Event::Doubt { case, cause } => {
                say(format_args!("{case}: warning: {cause}; see `vici judge verify`"));
            }
            Event::NotRepeated { case } => {
                say(format_args!("{case}: not shrunk, as a second run gave no wrong answer"));
            }
        }
    }

    fn row(&self, case: &Judged) -> String {
        let Judged { name, verdict, seconds, detail, .. } = case;
        let style = if *verdict == Verdict::Accepted { GOOD } else { BAD };
        let code = self.look.paint(style, &format!("{:3}", verdict.code()));
        let memory =
            case.peak_memory.map_or_else(String::new, |Memory { bytes, is_upper_bound }| {
                format!("{}{:.1} MB", if is_upper_bound { "<" } else { "" }, bytes as f64 / 1e6)
            });
        format!("{code}  {name:0$}  {seconds:6.3} s  {memory:>9}  {detail}", self.name_width)
    }
}

pub fn summary(out: &mut Printer, report: &Report) {
    let seen = report.counts.iter().filter(|&(_, &count)| count > 0);
    let mut parts: Vec<_> =
        seen.map(|(verdict, count)| format!("{count} {}", verdict.code())).collect();
    if !report.set_faults.is_empty() {
        parts.push(counted(report.set_faults.len(), "fault") + " in the set");
    }
    out.line(format_args!("{}: {}", counted(report.cases.len(), "case"), parts.join(", ")));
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
    problem: &dyn Problem,
    report: &Report,
    example: Option<&Counterexample>,
) {
    example.inspect(|example| counterexample(out, problem, example));
    let counterexample = example.map(|example| Explained {
        example,
        explanation: explanation(problem, &example.input, Look::PLAIN),
    });
    out.json(&Document { report, counterexample });
}

fn counterexample(out: &mut Printer, problem: &dyn Problem, example: &Counterexample) {
    let Counterexample { from, minimal, input, expected, actual } = example;
    let how_far = if *minimal { "a minimal case" } else { "a smaller case, before time ran out" };
    out.line(format_args!("\nThe wrong answer on {from} shrinks to {how_far}."));
    for (title, bytes) in [("Input", input), ("Expected", expected), ("Actual", actual)] {
        out.line(format_args!("{title}:{}", if bytes.is_empty() { "\n  (nothing)" } else { "" }));
        excerpt(out, bytes, show_line);
    }
    if expected.len().min(actual.len()) > SHOWN_BYTES {
        let difference = problem.difference(expected, actual).unwrap_or_default();
        out.line(format_args!("Difference:\n  {difference}"));
    }
    out.line("");
    let explanation = explanation(problem, input, Look::of_stdout());
    excerpt(out, explanation.as_bytes(), |line| String::from_utf8_lossy(line).into_owned());
}

fn explanation(problem: &dyn Problem, input: &[u8], look: Look) -> String {
    match problem.explain(input) {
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

/// Prints the lines of `text`, without the middle if there are many.
fn excerpt(out: &mut Printer, text: &[u8], show: fn(&[u8]) -> String) {
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let extra = lines.clone().count().checked_sub(SHOWN_LINES).filter(|&extra| extra > 1);
    let middle = SHOWN_LINES / 2..SHOWN_LINES / 2 + extra.unwrap_or(0);
    for (at, line) in lines.enumerate() {
        if !middle.contains(&at) {
            out.line(show(line.strip_suffix(b"\n").unwrap_or(line)));
        } else if at == middle.start {
            out.line(format_args!("  ... {} more lines ...", middle.len()));
        }
    }
}

/// A line is quoted if it has spaces that would not show.
fn show_line(line: &[u8]) -> String {
    let text = escape::text(&line[..line.len().min(SHOWN_BYTES)]);
    let quote = if text.is_empty() || text.trim() != text { "\"" } else { "" };
    let more = if line.len() > SHOWN_BYTES {
        format!("... ({} bytes)", line.len())
    } else {
        String::new()
    };
    format!("  {quote}{text}{quote}{more}")
}
