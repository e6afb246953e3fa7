//! `vici judge verify`

use std::path::PathBuf;

use serde_json::json;
use vici::escape;

use super::{Printer, counted, open_set};
use crate::commands::engine::Threads;
use crate::judge::Problem;
use crate::judge::set::Answer;
use crate::judge::verify::{Finding, verify};
use crate::status::{Failure, Result};

/// Compare every stored answer of a test set with vici's
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vici judge verify conquest tests.zip\n  vici judge verify caesar tests/ --write"
)]
pub struct Args {
    /// Whose rules apply
    #[arg(value_parser = super::problem())]
    problem: &'static dyn Problem,

    /// A folder or a zip: X.in with X.out or X.ans, 01 with 01.a, input1.txt with output1.txt, or
    /// a DMOJ init.yml
    set: PathBuf,

    /// Fill in the missing answers of a folder; none is ever overwritten
    #[arg(long)]
    write: bool,

    /// Print one JSON object
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(args: &Args) -> Result {
    let set = open_set(&args.set)?;
    if args.write && set.cases.iter().any(|case| matches!(case.answer, Answer::Missing(None))) {
        let set = escape::path(&args.set);
        return Err(Failure::new(format!(
            "{set}: --write cannot add an answer to a zip, or one that init.yml does not name"
        )));
    }
    let mut printer = Printer::new()?;
    let (mut right, mut written, mut faults) = (0, Vec::new(), Vec::new());
    let mut note = |name: String, kind: &str, detail: String| {
        if !args.json {
            printer.line(format_args!("{name}: {detail}"));
        }
        json!({ "name": name, "kind": kind, "detail": detail })
    };
    verify(args.problem, &set.cases, args.write, &args.threads.options(), |case, finding| {
        match finding {
            Finding::Right => right += 1,
            Finding::Written(file) => {
                written.push(note(case.name(), "written", format!("wrote {file}")))
            }
            Finding::Mismatch(detail) => faults.push(note(case.name(), "mismatch", detail)),
            Finding::NoAnswer => {
                faults.push(note(case.name(), "no_answer", "an input with no answer".into()))
            }
            Finding::BadInput(detail) => faults.push(note(case.name(), "bad_input", detail)),
        }
    })?;
    faults.extend(set.flaws.iter().map(|flaw| note(flaw.name.clone(), "set", flaw.cause.into())));

    if args.json {
        let (ok, cases) = (faults.is_empty(), set.cases.len());
        printer.json(&json!({ "ok": ok, "cases": cases, "right": right, "written": written, "faults": faults }));
    } else {
        let written =
            if args.write { format!(", {} written", written.len()) } else { String::new() };
        printer.line(format_args!(
            "{}: {right} right{written}, {}",
            counted(set.cases.len(), "case"),
            counted(faults.len(), "fault")
        ));
    }
    printer.finish(faults.len())
}
