//! What each case's number means, asked once for each of the common ones.

use std::sync::OnceLock;

use crate::caesar::Shift;

/// The least number whose shift is kept.
const LEAST: i64 = -99;
const MOST: i64 = 99;

/// The shifts of one run. The caller's function may be slow, and may count its calls, so it is only
/// asked about a number that a case has.
pub(super) struct Shifts<'a> {
    shift_for: &'a (dyn Fn(i64) -> Shift + Sync),
    known: [OnceLock<Shift>; (MOST - LEAST + 1) as usize],
}

impl<'a> Shifts<'a> {
    pub(super) fn new(shift_for: &'a (dyn Fn(i64) -> Shift + Sync)) -> Self {
        Self { shift_for, known: [const { OnceLock::new() }; _] }
    }

    pub(super) fn get(&self, places: i64) -> Shift {
        let ask = || (self.shift_for)(places);
        match places {
            LEAST..=MOST => *self.known[(places - LEAST) as usize].get_or_init(ask),
            _ => ask(),
        }
    }
}
