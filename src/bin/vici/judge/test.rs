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
    /// vici disagrees with a stored answer.
    Warning(&'a Fault),
}

impl Report {
    pub fn not_compiled(error: String, is_confined: bool) -> Self {
        let was_denied = is_confined && diagnosis::is_denial(&error);
        Self {
            counts: Verdict::count(&Verdict::FOR_CASES, []),
            verdict: Verdict::CompileError,
            compile_error: Some(error),
            hint: was_denied.then(|| diagnosis::DENIAL_HINT.into()),
            ..Self::default()
        }
    }
}

/// Results are passed on in the set's order, whichever order they come in.
struct InOrder<'a> {
    observe: &'a mut (dyn FnMut(TestEvent) + Send),
    /// Those that came before an earlier case had one, by case.
    early: BTreeMap<usize, CaseResult>,
    shown: Vec<CaseResult>,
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
    cases.warnings.iter().for_each(|warning| observe(TestEvent::Warning(warning)));
    let in_order = Mutex::new(InOrder { observe, early: BTreeMap::new(), shown: Vec::new() });
    let error = Mutex::new(None);
    let begin = |_| Some(Trial::new(Arc::clone(program), cases, ends_at));
    let judged = |_, _: &LoadedCase, result: &CaseResult, _: &[u8]| {
        let InOrder { observe, early, shown } = &mut *lock(&in_order);
        early.insert(result.index, result.clone());
        while !shown.last().is_some_and(|last| ends_at(last.verdict))
            && let Some(next) = cases.usable.get(shown.len()).and_then(|index| early.remove(index))
        {
            observe(TestEvent::Result(&next));
            shown.push(next);
        }
    };
    let end = |_, trial: Trial| *lock(&error) = trial.into_results().err();
    Schedule { referee, cases, begin: &begin, judged: &judged, end: &end }.run(&[0]);
    lock(&error).take().map_or(Ok(()), Err)?;

    let results = std::mem::take(&mut lock(&in_order).shown);
    Ok(Report {
        ok: first_failure(&results).is_none() && cases.faults.is_empty(),
        counts: Verdict::count(&Verdict::FOR_CASES, results.iter().map(|case| case.verdict)),
        verdict: set.scoring.root.score_cases(&results).verdict(),
        compile_error: None,
        hint: program.hint(results.iter()),
        set_faults: cases.faults.clone(),
        cases: results,
    })
}
