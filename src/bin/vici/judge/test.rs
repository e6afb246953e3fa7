//! Judges one program on a set.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::cases::Cases;
use super::program::Program;
use super::referee::{LoadedCase, Referee};
use super::schedule::Schedule;
use super::set::Set;
use super::trial::Trial;
use super::verdict::{CaseResult, Verdict, first_failure};
use super::{Fault, Result, diagnosis};
use crate::lock;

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
    pub fn not_compiled(error: String, is_confined: bool) -> Self {
        let was_denied = is_confined && diagnosis::is_denial(&error);
        let counts = Verdict::count(&Verdict::FOR_CASES, []);
        Self {
            counts,
            verdict: Verdict::CompileError,
            compile_error: Some(error),
            hint: was_denied.then(|| diagnosis::DENIAL_HINT.into()),
            ..Self::default()
        }
    }
}

/// Passes results on in the set's order, whichever order they come in.
struct InOrder<'a> {
    cases: &'a Cases<'a>,
    ends_at: fn(Verdict) -> bool,
    observe: &'a mut (dyn FnMut(TestEvent) + Send),
    /// Results that came before an earlier case had one, by case.
    early: BTreeMap<usize, CaseResult>,
    next: usize,
    report: Report,
}

impl InOrder<'_> {
    fn pass_on(&mut self) {
        while let Some(notes) = self.cases.notes.get(self.next) {
            let result = self.early.remove(&self.next);
            let has_ended = self.report.cases.last().is_some_and(|it| (self.ends_at)(it.verdict));
            if has_ended || (notes.is_usable && result.is_none()) {
                return;
            }
            let Self { observe, report, .. } = self;
            notes.warning.iter().for_each(|warning| observe(TestEvent::Warning(warning)));
            report.cases.extend(result.inspect(|result| observe(TestEvent::Result(result))));
            let fault = notes.fault.clone();
            report.set_faults.extend(fault.inspect(|fault| observe(TestEvent::SetFault(fault))));
            self.next += 1;
        }
    }
}

/// Runs `program` on the cases in parallel, and passes each result to `observe` in order.
pub fn test(
    referee: &Referee,
    program: &Arc<Program>,
    set: &Set,
    fail_fast: bool,
    observe: &mut (dyn FnMut(TestEvent) + Send),
) -> Result<Report> {
    let cases = &Cases::check(referee, set)?;
    let ends_at: fn(Verdict) -> bool =
        if fail_fast { |verdict| verdict != Verdict::Accepted } else { |_| false };
    let in_order = Mutex::new(InOrder {
        cases,
        ends_at,
        observe,
        early: BTreeMap::new(),
        next: 0,
        report: Report::default(),
    });
    let error = Mutex::new(None);
    let begin = |_| Some(Trial::new(Arc::clone(program), cases, ends_at));
    let judged = |_, _: &LoadedCase, result: &CaseResult, _: &[u8]| {
        let mut in_order = lock(&in_order);
        in_order.early.insert(result.index, result.clone());
        in_order.pass_on();
    };
    let end = |_, trial: Trial| *lock(&error) = trial.into_results().err();
    Schedule { referee, cases, begin: &begin, judged: &judged, end: &end }.run(&[0]);
    lock(&error).take().map_or(Ok(()), Err)?;

    let mut in_order = lock(&in_order);
    in_order.pass_on();
    let mut report = std::mem::take(&mut in_order.report);
    let observe = &mut in_order.observe;
    let faults = set.faults.iter().map(Fault::from);
    report.set_faults.extend(faults.inspect(|fault| observe(TestEvent::SetFault(fault))));
    report.ok = first_failure(&report.cases).is_none() && report.set_faults.is_empty();
    report.counts =
        Verdict::count(&Verdict::FOR_CASES, report.cases.iter().map(|case| case.verdict));
    report.verdict = set.scoring.root.score_cases(&report.cases).verdict();
    report.hint = program.hint(report.cases.iter());
    Ok(report)
}
