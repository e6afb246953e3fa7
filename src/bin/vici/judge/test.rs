//! Judges one program on a set.

use std::collections::BTreeMap;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;
use vici::pipeline::map_ordered;

use super::program::Program;
use super::referee::Referee;
use super::set::Set;
use super::verdict::{CaseResult, Verdict, first_failure};
use super::{Fault, Result};

#[derive(Default, Serialize)]
pub struct Report {
    pub ok: bool,
    pub counts: BTreeMap<Verdict, usize>,
    pub cases: Vec<CaseResult>,
    pub set_faults: Vec<Fault>,
    /// As the set's judge gives it, or `CE`.
    pub verdict: Verdict,
    pub compile_error: Option<String>,
    pub hint: Option<String>,
}

pub enum TestEvent<'a> {
    Result(&'a CaseResult),
    SetFault(&'a Fault),
    /// vici disagrees with a stored answer.
    Warning(&'a Fault),
}

impl Report {
    pub fn not_compiled(error: String) -> Self {
        let counts = Verdict::count(&Verdict::FOR_CASES, []);
        Self {
            counts,
            verdict: Verdict::CompileError,
            compile_error: Some(error),
            ..Self::default()
        }
    }
}

/// Runs `program` on the cases in parallel, and passes each result to `observe` in order.
pub fn test(
    referee: &Referee,
    program: &Program,
    set: &Set,
    fail_fast: bool,
    observe: &mut (dyn FnMut(TestEvent) + Send),
) -> Result<Report> {
    let is_last =
        |result: Option<&CaseResult>| fail_fast && result.is_some_and(CaseResult::has_failed);
    // A failure may have to wait for earlier results, and no case should start meanwhile.
    let is_over = AtomicBool::new(false);
    let cases = set.cases.iter().enumerate().take_while(|_| !is_over.load(Relaxed));
    let work = |(index, case)| {
        let (case, notes) = referee.load(index, case)?;
        let Some(case) = case else { return Ok((None, notes)) };
        let (result, _) = referee.judge(program, &case)?;
        is_over.fetch_or(is_last(Some(&result)), Relaxed);
        Ok((Some(result), notes))
    };

    let mut report = Report::default();
    let flow = map_ordered(&referee.options, cases, work, |outcome: Result<_>| {
        let (result, notes) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => return Break(Err(error)),
        };
        notes.warning.inspect(|warning| observe(TestEvent::Warning(warning)));
        report.cases.extend(result.inspect(|result| observe(TestEvent::Result(result))));
        report.set_faults.extend(notes.fault.inspect(|fault| observe(TestEvent::SetFault(fault))));
        if is_last(report.cases.last()) { Break(Ok(())) } else { Continue(()) }
    });
    flow.break_value().transpose()?;
    let faults = set.faults.iter().map(Fault::from);
    report.set_faults.extend(faults.inspect(|fault| observe(TestEvent::SetFault(fault))));
    report.ok = first_failure(&report.cases).is_none() && report.set_faults.is_empty();
    report.counts =
        Verdict::count(&Verdict::FOR_CASES, report.cases.iter().map(|case| case.verdict));
    report.verdict = set.scoring.root.score_cases(&report.cases).verdict();
    report.hint = program.hint(&report.cases);
    Ok(report)
}
