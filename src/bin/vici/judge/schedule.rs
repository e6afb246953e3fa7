//! Runs trials on the pool, for `test` and `grade` alike.
//!
//! Each thread takes one trial after another, in the order given, and spawns its runs as tasks. Once no
//! trial is left to begin, a free thread steals the others' runs. So a slow case or a slow submission
//! holds up no other.

use std::iter;
use std::sync::Arc;

use rayon::ScopeFifo;
use rayon::prelude::*;

use super::cases::Cases;
use super::referee::{LoadedCase, Referee};
use super::trial::Trial;
use super::verdict::CaseResult;

/// It gets a trial's number, a case, the result and what the program printed.
type Observer<'s> = dyn Fn(usize, &LoadedCase, &CaseResult, &[u8]) + Sync + 's;

/// Each function gets the number of a trial, and is called on any thread.
pub struct Schedule<'s, 'a> {
    pub referee: &'s Referee<'s>,
    pub cases: &'a Cases<'a>,
    /// Builds its program. `None` if there is nothing to run.
    pub begin: &'s (dyn Fn(usize) -> Option<Trial<'a>> + Sync),
    /// Cases come in any order.
    pub judged: &'s Observer<'s>,
    pub end: &'s (dyn Fn(usize, Trial<'a>) + Sync),
}

impl<'a> Schedule<'_, 'a> {
    /// Returns when the trials with these numbers have ended.
    pub fn run(&self, numbers: &[usize]) {
        let run_all = || numbers.iter().par_bridge().for_each(|&number| self.run_trial(number));
        self.referee.workbench.pool.install(run_all);
    }

    fn run_trial(&self, number: usize) {
        let Some(trial) = (self.begin)(number) else { return };
        rayon::scope_fifo(|scope| self.advance(scope, number, trial));
    }

    /// Spawns the runs that `trial` lacks, or ends it. The last of them to finish calls this again, as
    /// the thread that waits for them may be busy with another trial's.
    fn advance<'s>(&'s self, scope: &ScopeFifo<'s>, number: usize, trial: Trial<'a>) {
        let missing = trial.missing_cases();
        if missing.is_empty() {
            return (self.end)(number, trial);
        }
        let shares = iter::repeat_n(Arc::new(trial), missing.len());
        for (trial, index) in shares.zip(missing) {
            scope.spawn_fifo(move |scope| {
                self.run_case(number, &trial, index);
                if let Some(trial) = Arc::into_inner(trial) {
                    self.advance(scope, number, trial);
                }
            });
        }
    }

    fn run_case(&self, number: usize, trial: &Trial, index: usize) {
        if !trial.is_missing(index) {
            return;
        }
        let result = self.cases.load(self.referee, index).and_then(|case| {
            let (result, output) = self.referee.judge(&trial.program, &case, trial.margin)?;
            (self.judged)(number, &case, &result, &output.stdout);
            Ok(result)
        });
        trial.record(index, result);
    }
}
