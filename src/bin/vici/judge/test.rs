//! Judges one program on a set.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;
use vici::pipeline::map_ordered;

use super::program::Program;
use super::referee::{Loaded, Referee};
use super::set::Set;
use super::verdict::{Judged, Verdict, first_failure, hint};
use super::{Fault, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    TheEnd,
    FirstFailure,
}

#[derive(Serialize)]
pub struct Report {
    pub ok: bool,
    pub counts: BTreeMap<Verdict, usize>,
    pub cases: Vec<Judged>,
    pub set_faults: Vec<Fault>,
    /// As the set's judge gives it, or `CE`.
    pub verdict: Verdict,
    pub compile_error: Option<String>,
    pub hint: Option<String>,
}

/// What a test has to say while it runs.
pub enum Event<'a> {
    Judged(&'a Judged),
    Flaw(&'a Fault),
    /// vici would not have expected the stored answer.
    Doubt(&'a Fault),
}

impl Report {
    fn new(verdict: Verdict, cases: Vec<Judged>, set_faults: Vec<Fault>) -> Self {
        Self {
            ok: first_failure(&cases).is_none() && set_faults.is_empty(),
            counts: Verdict::count(Verdict::OF_A_CASE, cases.iter().map(|case| case.verdict)),
            verdict,
            hint: hint(&cases),
            cases,
            set_faults,
            compile_error: None,
        }
    }

    pub fn not_compiled(error: String) -> Self {
        let empty = Self::new(Verdict::CompileError, Vec::new(), Vec::new());
        Self { ok: false, compile_error: Some(error), ..empty }
    }
}

/// Runs `program` on the cases in parallel, and shows `observe` each result in order.
pub fn test(
    referee: &Referee,
    program: &Program,
    set: &Set,
    until: Until,
    mut observe: impl FnMut(Event<'_>) + Send,
) -> Result<Report> {
    let ends_it = |judged: &Judged| until == Until::FirstFailure && judged.has_failed();
    // A failure may have to wait for its turn, and no case should start meanwhile.
    let is_over = AtomicBool::new(false);
    let wanted = set.cases.iter().enumerate().take_while(|_| !is_over.load(Relaxed));
    let work = |(at, case)| {
        let Loaded { question, doubt, fault } = referee.load(at, case)?;
        let judged = question.map(|question| referee.judge(program, &question)).transpose()?;
        let judged = judged.map(|(judged, _)| judged);
        is_over.fetch_or(judged.as_ref().is_some_and(ends_it), Relaxed);
        Ok((doubt, judged, fault))
    };

    let (mut cases, mut set_faults) = (Vec::new(), Vec::new());
    let visit = map_ordered(&referee.options, wanted, work, |tried: Result<_>| {
        let (doubt, judged, fault) = match tried {
            Ok(tried) => tried,
            Err(error) => return ControlFlow::Break(Err(error)),
        };
        doubt.inspect(|doubt| observe(Event::Doubt(doubt)));
        cases.extend(judged.inspect(|judged| observe(Event::Judged(judged))));
        set_faults.extend(fault.inspect(|fault| observe(Event::Flaw(fault))));
        if cases.last().is_some_and(ends_it) {
            ControlFlow::Break(Ok(()))
        } else {
            ControlFlow::Continue(())
        }
    });
    visit.break_value().transpose()?;
    let flaws = set.flaws.iter().map(Fault::from);
    set_faults.extend(flaws.inspect(|fault| observe(Event::Flaw(fault))));
    let verdict = set.scoring.root.score_cases(&cases).verdict();
    Ok(Report::new(verdict, cases, set_faults))
}
