//! A set's cases, each checked once before any program is judged.
//!
//! A case is read again for each run. Keeping it would cost more, since the time to fork a program grows
//! with vici's memory.

use rayon::prelude::*;

use super::referee::{CaseNotes, LoadedCase, Referee};
use super::set::Set;
use super::{Error, Result};

pub struct Cases<'a> {
    pub set: &'a Set,
    /// By case.
    pub notes: Vec<CaseNotes>,
}

impl<'a> Cases<'a> {
    /// It fails at the first case that cannot be read.
    pub fn check(referee: &Referee, set: &'a Set) -> Result<Self> {
        let check = |(index, case)| referee.load(index, case).map(|(_, notes)| notes);
        let notes: Vec<Result<CaseNotes>> = referee
            .workbench
            .pool
            .install(|| set.cases.par_iter().enumerate().map(check).collect());
        Ok(Self { set, notes: notes.into_iter().collect::<Result<_>>()? })
    }

    /// The indices of those that programs can be judged on.
    pub fn usable(&self) -> impl Iterator<Item = usize> {
        (0..self.notes.len()).filter(|&index| self.notes[index].is_usable)
    }

    /// A [usable](Self::usable) case.
    pub fn load(&self, referee: &Referee, index: usize) -> Result<LoadedCase> {
        let case = &self.set.cases[index];
        let (loaded, _) = referee.load(index, case)?;
        loaded.ok_or_else(|| Error::for_path(&case.path, "it changed while the set was in use"))
    }
}
