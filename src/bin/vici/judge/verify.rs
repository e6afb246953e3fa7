//! Compares a set's stored answers with vici's.

use std::ops::ControlFlow;
use std::path::Path;

use serde::Serialize;
use vici::pipeline::map_ordered;
use vici::{Options, escape};

use super::set::{Answer, Case, Set, read_text};
use super::{Error, Problem, Result, write_new};

/// What becomes of an input with no answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Missing {
    Report,
    Write,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub ok: bool,
    pub cases: usize,
    pub right: usize,
    pub written: Vec<Finding>,
    pub faults: Vec<Finding>,
}

/// Anything but a right answer.
#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    kind: Kind,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Written,
    Mismatch,
    NoAnswer,
    BadInput,
    Set,
}

/// Checks the cases in parallel, and shows `observe` each finding in order.
pub fn verify(
    problem: &dyn Problem,
    set: &Set,
    missing: Missing,
    options: &Options,
    mut observe: impl FnMut(&Finding) + Send,
) -> Result<Report> {
    let has_no_place = |case: &Case| matches!(case.answer, Answer::Missing(None));
    if missing == Missing::Write && set.cases.iter().any(has_no_place) {
        let cause = "--write cannot add an answer to a zip, or one that init.yml does not name";
        return Err(Error::at(&set.path, cause));
    }
    let (mut written, mut faults, mut right) = (Vec::new(), Vec::new(), 0);
    let mut note = |finding: Finding| {
        observe(&finding);
        if finding.kind == Kind::Written { &mut written } else { &mut faults }.push(finding);
    };
    let work = |case| check(problem, case, missing);
    let visit = map_ordered(options, &set.cases, work, |checked| {
        match checked {
            Ok(None) => right += 1,
            Ok(Some(finding)) => note(finding),
            Err(error) => return ControlFlow::Break(error),
        }
        ControlFlow::Continue(())
    });
    if let ControlFlow::Break(error) = visit {
        return Err(error);
    }
    for flaw in &set.flaws {
        note(Finding { name: flaw.name.clone(), kind: Kind::Set, detail: flaw.cause.to_string() });
    }
    Ok(Report { ok: faults.is_empty(), cases: set.cases.len(), right, written, faults })
}

fn check(problem: &dyn Problem, case: &Case, missing: Missing) -> Result<Option<Finding>> {
    let finding = |kind, detail| Finding { name: case.name(), kind, detail };
    let right = match problem.answer(&case.read_input()?) {
        Ok(right) => right,
        Err(cause) => return Ok(Some(finding(Kind::BadInput, cause))),
    };
    Ok(match &case.answer {
        Answer::Stored(stored) => {
            problem.difference(&right, &read_text(stored)?).map(|difference| {
                let file = Path::new(stored.path().file_name().unwrap_or_default());
                finding(Kind::Mismatch, format!("{}: {difference}", escape::path(file)))
            })
        }
        Answer::Missing(Some(place)) if missing == Missing::Write => {
            write_new(place, &right)?;
            Some(finding(Kind::Written, format!("wrote {}", escape::path(place))))
        }
        Answer::Missing(_) => Some(finding(Kind::NoAnswer, "an input with no answer".into())),
        Answer::Computed => None,
    })
}
