//! A set's cases, each read and checked once before any program is judged.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::referee::{CaseNotes, LoadedCase, Referee};
use super::set::Set;
use super::{Error, Result};

/// Cases stay in memory up to this size in all. The others are read again for each run.
const MAX_KEPT_BYTES: usize = 16 << 20;

pub struct Cases<'a> {
    pub set: &'a Set,
    /// By case.
    pub notes: Vec<CaseNotes>,
    kept: Vec<Option<Arc<LoadedCase>>>,
}

impl<'a> Cases<'a> {
    /// It fails at the first case that cannot be read.
    pub fn load(referee: &Referee, set: &'a Set) -> Result<Self> {
        let bytes = AtomicUsize::new(0);
        let has_room = |case: &LoadedCase| {
            let size = case.input.len() + case.expected.len();
            let add = |total: usize| Some(total + size).filter(|&sum| sum <= MAX_KEPT_BYTES);
            bytes.fetch_update(Relaxed, Relaxed, add).is_ok()
        };
        let load = |(index, case)| {
            let (case, notes) = referee.load(index, case)?;
            Ok((notes, case.filter(has_room).map(Arc::new)))
        };
        let loaded: Vec<Result<_>> =
            referee.pool.install(|| set.cases.par_iter().enumerate().map(load).collect());
        let (notes, kept) = loaded.into_iter().collect::<Result<_>>()?;
        Ok(Self { set, notes, kept })
    }

    /// The indices of those that programs can be judged on.
    pub fn usable(&self) -> impl Iterator<Item = usize> {
        (0..self.notes.len()).filter(|&index| self.notes[index].is_usable)
    }

    /// A [usable](Self::usable) case.
    pub fn get(&self, referee: &Referee, index: usize) -> Result<Arc<LoadedCase>> {
        if let Some(case) = &self.kept[index] {
            return Ok(Arc::clone(case));
        }
        let case = &self.set.cases[index];
        let changed = || Error::for_path(&case.path, "it changed while the set was in use");
        referee.load(index, case)?.0.map(Arc::new).ok_or_else(changed)
    }
}
