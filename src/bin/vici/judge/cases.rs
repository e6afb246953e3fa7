//! A set's cases, each checked once before any program is judged.
//!
//! A case is read again for each run. Keeping it would cost more, since the time to fork a program grows
//! with vici's memory.

use rayon::prelude::*;

use super::referee::{LoadedCase, Referee};
use super::set::{Answer, Set};
use super::verify::FindingKind::{Mismatch, NoAnswer};
use super::verify::{self, Finding};
use super::{Error, Fault, Result};

pub struct Cases<'a> {
    pub set: &'a Set,
    /// The indices of those that programs can be judged on, which may be so in spite of a fault.
    pub usable: Vec<usize>,
    /// Why vici disagrees with stored answers.
    pub warnings: Vec<Fault>,
    /// Those of the cases, and then those of the set's layout.
    pub faults: Vec<Fault>,
}

impl<'a> Cases<'a> {
    /// It fails at the first case that cannot be read.
    pub fn check(referee: &Referee, set: &'a Set) -> Result<Self> {
        let check = |case| verify::check(referee.problem, case, false);
        let findings: Vec<_> =
            referee.workbench.pool.install(|| set.cases.par_iter().map(check).collect());
        let mut cases = Self { set, usable: Vec::new(), warnings: Vec::new(), faults: Vec::new() };
        for (index, finding) in findings.into_iter().enumerate() {
            if finding?.is_none_or(|finding| cases.note(referee, index, finding)) {
                cases.usable.push(index);
            }
        }
        cases.faults.extend(set.faults.iter().map(Fault::from));
        Ok(cases)
    }

    /// Records what is wrong with the case at `index`, and returns whether it is usable all the same.
    fn note(&mut self, referee: &Referee, index: usize, finding: Finding) -> bool {
        let Finding { name, kind, detail } = finding;
        let fault = |detail| Fault { name, detail };
        let check = &referee.rules.checks[index];
        match (kind, &self.set.cases[index].answer) {
            (Mismatch, _) => {
                self.warnings.push(fault(format!("the stored answer is wrong: {detail}")))
            }
            (_, Answer::Stored(_)) => self.warnings.push(fault(detail)),
            (NoAnswer, _) if referee.problem.is_some() => {
                self.faults.push(fault(format!("{detail}; vici's was used")));
            }
            (NoAnswer, _) if check.may_lack_answer && check.checker.is_some() => {}
            _ => {
                self.faults.push(fault(detail));
                return false;
            }
        }
        true
    }

    /// Reads a usable case.
    pub fn load(&self, referee: &Referee, index: usize) -> Result<LoadedCase> {
        let case = &self.set.cases[index];
        let input = case.read_input()?;
        let expected = match (&case.answer, referee.problem) {
            (Answer::Stored(answer), _) => case.read_answer(answer)?,
            (Answer::Missing(_), Some(problem)) => {
                problem.answer(&input).map_err(|cause| Error::for_path(&case.path, cause))?
            }
            (Answer::Missing(_), None) => Vec::new(),
        };
        Ok(LoadedCase { name: case.name(), index, input, expected, is_secret: case.is_secret })
    }
}
