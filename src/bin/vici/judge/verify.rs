//! Compares a set's stored answers with vici's.

use std::ops::ControlFlow;

use serde::Serialize;
use vici::pipeline::map_ordered;
use vici::{Options, escape};

use super::set::{Answer, Case, Set, read_text};
use super::{Error, Fault, Problem, Result, write_new};

#[derive(Default, Serialize)]
pub struct Report {
    pub ok: bool,
    pub cases: usize,
    pub right: usize,
    pub written: Vec<Finding>,
    pub faults: Vec<Finding>,
}

/// A fault, or an answer that was written.
#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub kind: FindingKind,
    pub detail: String,
}

#[derive(PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Written,
    Mismatch,
    NoAnswer,
    BadInput,
    Set,
}

/// Checks the cases in parallel, and passes each finding to `observe` in order. With `write`, it
/// fills in the missing answers.
pub fn verify(
    problem: &Problem,
    sets: &[Set],
    write: bool,
    options: &Options,
    mut observe: impl FnMut(&Finding) + Send,
) -> Result<Report> {
    let has_no_place = |case: &Case| write && matches!(case.answer, Answer::Missing(None));
    if let Some(set) = sets.iter().find(|set| set.cases.iter().any(has_no_place)) {
        let cause = "--write cannot add an answer to a zip, or one that init.yml does not name";
        return Err(Error::for_path(&set.path, cause));
    }
    let cases = sets.iter().flat_map(|set| &set.cases);
    let mut report = Report { cases: cases.clone().count(), ..Report::default() };
    let mut record = |finding: Finding| {
        observe(&finding);
        match finding.kind {
            FindingKind::Written => report.written.push(finding),
            _ => report.faults.push(finding),
        }
    };
    let work = |case| check(Some(problem), case, write);
    let flow = map_ordered(options, cases, work, |result| {
        match result {
            Ok(None) => report.right += 1,
            Ok(Some(finding)) => record(finding),
            Err(error) => return ControlFlow::Break(error),
        }
        ControlFlow::Continue(())
    });
    flow.break_value().map_or(Ok(()), Err)?;
    for Fault { name, detail } in sets.iter().flat_map(|set| &set.faults).map(Fault::from) {
        record(Finding { name, kind: FindingKind::Set, detail });
    }
    Ok(Report { ok: report.faults.is_empty(), ..report })
}

/// With no `problem`, any stored answer that can be read is right.
pub fn check(problem: Option<&Problem>, case: &Case, write: bool) -> Result<Option<Finding>> {
    let finding = |kind, detail| Ok(Some(Finding { name: case.name(), kind, detail }));
    let input = case.read_input()?;
    let right = match problem.map(|problem| problem.answer(&input)).transpose() {
        Ok(right) => right,
        Err(cause) => return finding(FindingKind::BadInput, cause),
    };
    match (&case.answer, problem.zip(right)) {
        (Answer::Stored(file), Some((problem, right))) => {
            let difference = problem.comparison.difference(&right, &read_text(file)?);
            let Some(detail) = difference else { return Ok(None) };
            let name = escape::path(file.path().file_name().unwrap_or_default().as_ref());
            finding(FindingKind::Mismatch, format!("{name}: {detail}"))
        }
        (Answer::Stored(file), None) => case.read_answer(file).map(|_| None),
        (Answer::Missing(Some(path)), Some((_, right))) if write => {
            write_new(path, &right)?;
            finding(FindingKind::Written, format!("wrote {}", escape::path(path)))
        }
        (Answer::Missing(_), _) => finding(FindingKind::NoAnswer, "an input with no answer".into()),
    }
}
