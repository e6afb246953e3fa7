//! `vici judge test`

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use vici::escape;

use super::{Printer, counted, open_set};
use crate::commands::engine::Threads;
use crate::files::destination::Sink;
use crate::judge::Problem;
use crate::judge::run::{Memory, Program};
use crate::judge::set::{Answer, Case, Set};
use crate::judge::test::{Counterexample, Judged, Test, Verdict};
use crate::report::explain::{BAD, GOOD, Look};
use crate::status::{Failure, Result, say};

/// Run a program on a test set, and shrink its first wrong answer to a minimal case
///
/// The program gets one case on standard input and answers on standard output. A caesar case is one
/// line, "n text"; for a conquest case see `vici conquest --help`. Each case gets AC (accepted), WA
/// (wrong answer), TLE (too slow), RTE (crashed, or a nonzero exit) or OLE (too much output).
///
/// The program runs with all your rights: this is no sandbox.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Whose rules apply
    #[arg(value_parser = super::problem())]
    problem: &'static dyn Problem,

    /// A folder or a zip, as for `vici judge verify` [default: the built-in strong set]
    #[arg(long)]
    set: Option<PathBuf>,

    /// Kill the program, and what it started, after this much wall-clock time
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    time_limit: Duration,

    /// Write the minimal wrong case to this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    threads: Threads,

    /// The program and its arguments; no shell reads them
    #[arg(value_name = "CMD", last = true, required = true)]
    command: Vec<OsString>,
}

const EXAMPLES: &str = "\
Examples:
  vici judge test conquest --save wrong.in -- python3 solution.py
  vici judge test caesar --set tests.zip --time-limit 0.5 -- ./solution";

/// How much of an input, an output or an explanation is shown.
const SHOWN_LINES: usize = 60;
const SHOWN_BYTES: usize = 200;

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0 && seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, above 0 and up to 1000000")
}

pub fn run(args: &Args) -> Result {
    let (name, rest) = args.command.split_first().ok_or(Failure::new("no program was given"))?;
    let program = Program { name, args: rest, time_limit: args.time_limit };
    let test = Test { problem: args.problem, program, options: args.threads.options() };
    let set = args.set.as_deref().map_or_else(|| Ok(Set::built_in(args.problem)), open_set)?;

    let mut log = Log {
        printer: Printer::new()?,
        json: args.json,
        look: Look::of_stdout(),
        cases: Vec::new(),
        flaws: Vec::new(),
        counts: [0; 5],
    };
    let width = set.cases.iter().map(|case| case.name().chars().count()).max().unwrap_or(0);
    let mut wrong = Vec::new();
    test.run(&set.cases, |case, judged| match judged {
        Ok(judged) => {
            match &judged.doubt {
                Some(doubt) => {
                    say(format_args!("{}: warning: {doubt}; see `vici judge verify`", case.name()))
                }
                None if judged.verdict == Verdict::WrongAnswer => wrong.push(case),
                None => {}
            }
            log.case(case, &judged, width);
        }
        Err(cause) => log.flaw(&case.name(), &cause),
    })?;
    set.flaws.iter().for_each(|flaw| log.flaw(&flaw.name, flaw.cause));
    log.summary();

    let mut shrunk = None;
    for case in wrong {
        shrunk = test.shrink(case.input.read()?)?.map(|example| (case.name(), example));
        if shrunk.is_some() {
            break;
        }
        say(format_args!("{}: not shrunk, as a second run gave no wrong answer", case.name()));
    }
    let faults = log.faults();
    log.counterexample(args.problem, shrunk.as_ref());
    match (&args.save, &shrunk) {
        (Some(path), Some((_, example))) => Sink::print(Some(path), &example.input)?,
        (Some(_), None) if faults > 0 => {
            say("nothing was saved, as there is no wrong answer to shrink")
        }
        _ => {}
    }
    log.printer.finish(faults)
}

/// Prints text as results come in, or gathers them for one JSON object.
struct Log {
    printer: Printer,
    json: bool,
    look: Look,
    cases: Vec<Value>,
    flaws: Vec<Value>,
    /// By verdict.
    counts: [usize; 5],
}

impl Log {
    fn case(&mut self, case: &Case, judged: &Judged, width: usize) {
        let Judged { verdict, detail, run, .. } = judged;
        let (name, seconds) = (case.name(), run.time.as_secs_f64());
        self.counts[*verdict as usize] += 1;
        self.cases.push(json!({
            "name": name, "verdict": verdict.code(), "seconds": seconds,
            "peak_memory_bytes": run.peak_memory.map(|memory| memory.bytes), "detail": detail,
        }));
        let code = self.look.paint(
            if *verdict == Verdict::Accepted { GOOD } else { BAD },
            &format!("{:3}", verdict.code()),
        );
        let memory =
            run.peak_memory.map_or_else(String::new, |Memory { bytes, is_upper_bound }| {
                format!("{}{:.1} MB", if is_upper_bound { "<" } else { "" }, bytes as f64 / 1e6)
            });
        self.text(
            format!("{code}  {name:width$}  {seconds:6.3} s  {memory:>9}  {detail}").trim_end(),
        );
        if matches!(case.answer, Answer::Missing(_)) {
            self.flaw(&name, "an input with no answer; vici's was used");
        }
    }

    fn flaw(&mut self, name: &str, cause: &str) {
        self.flaws.push(json!({ "name": name, "detail": cause }));
        self.text(&format!("{name}: {cause}"));
    }

    fn faults(&self) -> usize {
        self.cases.len() - self.counts[Verdict::Accepted as usize] + self.flaws.len()
    }

    fn summary(&mut self) {
        let seen = Verdict::ALL.into_iter().zip(self.counts).filter(|&(_, count)| count > 0);
        let mut parts: Vec<_> =
            seen.map(|(verdict, count)| format!("{count} {}", verdict.code())).collect();
        parts.extend(
            (!self.flaws.is_empty()).then(|| counted(self.flaws.len(), "fault") + " in the set"),
        );
        self.text(&format!("{}: {}", counted(self.cases.len(), "case"), parts.join(", ")));
    }

    /// Ends the log.
    fn counterexample(&mut self, problem: &dyn Problem, shrunk: Option<&(String, Counterexample)>) {
        if self.json {
            let text = |bytes| String::from_utf8_lossy(bytes);
            let example = shrunk.map(|(from, Counterexample { input, expected, actual, is_minimal })| {
                json!({
                    "from": from, "minimal": is_minimal, "input": text(input), "expected": text(expected),
                    "actual": text(actual), "explanation": problem.explain(input, Look::PLAIN),
                })
            });
            let counts: serde_json::Map<_, _> = Verdict::ALL
                .into_iter()
                .zip(self.counts)
                .map(|(v, count)| (v.code().into(), count.into()))
                .collect();
            let report = json!({
                "ok": self.faults() == 0, "counts": counts, "cases": self.cases, "set_faults": self.flaws, "counterexample": example,
            });
            return self.printer.json(&report);
        }
        let Some((from, example)) = shrunk else { return };
        let how_far = if example.is_minimal {
            "a minimal case"
        } else {
            "a smaller case, before time ran out"
        };
        self.text(&format!("\nThe wrong answer on {from} shrinks to {how_far}."));
        for (title, bytes) in [
            ("Input", &example.input),
            ("Expected", &example.expected),
            ("Actual", &example.actual),
        ] {
            self.text(&format!("{title}:"));
            let lines = bytes
                .split_inclusive(|&byte| byte == b'\n')
                .map(|line| show_line(line.strip_suffix(b"\n").unwrap_or(line)));
            self.excerpt(lines.chain(bytes.is_empty().then(|| "  (nothing)".into())).collect());
        }
        if example.expected.len().min(example.actual.len()) > SHOWN_BYTES {
            let difference =
                problem.difference(&example.expected, &example.actual).unwrap_or_default();
            self.text(&format!("Difference:\n  {difference}"));
        }
        self.text("");
        self.excerpt(
            problem.explain(&example.input, self.look).lines().map(String::from).collect(),
        );
    }

    /// Prints the lines, without the middle if there are many.
    fn excerpt(&mut self, mut lines: Vec<String>) {
        if let Some(extra @ 2..) = lines.len().checked_sub(SHOWN_LINES) {
            lines.splice(
                SHOWN_LINES / 2..SHOWN_LINES / 2 + extra,
                [format!("  ... {extra} more lines ...")],
            );
        }
        lines.iter().for_each(|line| self.text(line));
    }

    fn text(&mut self, line: &str) {
        if !self.json {
            self.printer.line(line);
        }
    }
}

/// A line is quoted if it has spaces that would not show.
fn show_line(line: &[u8]) -> String {
    let text = escape::text(&line[..line.len().min(SHOWN_BYTES)]);
    let more = if line.len() > SHOWN_BYTES {
        format!("... ({} bytes)", line.len())
    } else {
        String::new()
    };
    if text.is_empty() || text.trim() != text {
        format!("  \"{text}\"{more}")
    } else {
        format!("  {text}{more}")
    }
}
