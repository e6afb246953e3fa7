//! Runs trials on the pool, for `test` and `grade` alike.
//!
//! Each thread takes one trial after another, in the order given, and queues its runs as tasks. Once no
//! trial is left to begin, a free thread steals the others' runs. No task waits for another, so a slow
//! case or a slow submission holds up no other.

use std::sync::{Arc, Mutex};
use std::vec;

use rayon::ScopeFifo;

use super::cases::Cases;
use super::referee::{LoadedCase, Referee};
use super::trial::Trial;
use super::verdict::CaseResult;
use crate::lock;

/// It gets a trial's number, a case, the result and what the program printed.
type Observer<'s> = dyn Fn(usize, &LoadedCase, &CaseResult, &[u8]) + Sync + 's;

/// Each function gets the number of a trial, and is called on any thread.
pub struct Schedule<'s, 'a> {
    pub referee: &'s Referee<'s>,
    pub cases: &'a Cases<'a>,
    /// The numbers of the trials that have yet to begin.
    pub waiting: Mutex<vec::IntoIter<usize>>,
    /// Builds its program. `None` if there is nothing to run.
    pub begin: &'s (dyn Fn(usize) -> Option<Trial<'a>> + Sync),
    /// Cases come in any order.
    pub judged: &'s Observer<'s>,
    pub end: &'s (dyn Fn(usize, Trial<'a>) + Sync),
}

impl<'s, 'a: 's> Schedule<'s, 'a> {
    /// Returns when all of the trials have ended.
    pub fn run(&'s self) {
        let pool = &self.referee.workbench.pool;
        pool.scope_fifo(|scope| scope.spawn_broadcast(|scope, _| self.begin_next(scope)));
    }

    fn begin_next(&'s self, scope: &ScopeFifo<'s>) {
        let mut numbers = std::iter::from_fn(|| lock(&self.waiting).next());
        if let Some((number, trial)) = numbers.find_map(|n| Some((n, (self.begin)(n)?))) {
            self.advance(scope, number, trial);
        }
    }

    /// Queues the runs that `trial` lacks, or ends it. The last of them to finish calls this again.
    fn advance(&'s self, scope: &ScopeFifo<'s>, number: usize, trial: Trial<'a>) {
        let missing = trial.missing_cases();
        if missing.is_empty() {
            (self.end)(number, trial);
            return scope.spawn_fifo(|scope| self.begin_next(scope));
        }
        let shares = std::iter::repeat_n(Arc::new(trial), missing.len());
        for (trial, index) in shares.zip(missing) {
            scope.spawn_fifo(move |scope| {
                if trial.is_missing(index) {
                    self.run_case(number, &trial, index);
                }
                if let Some(trial) = Arc::into_inner(trial) {
                    self.advance(scope, number, trial);
                }
            });
        }
    }

    fn run_case(&self, number: usize, trial: &Trial, index: usize) {
        let result = self.cases.load(self.referee, index).and_then(|case| {
            let (result, output) = self.referee.judge(&trial.program, &case, trial.margin)?;
            (self.judged)(number, &case, &result, &output.stdout);
            Ok(result)
        });
        trial.record(index, result);
    }
}
