//! What each case's number means, asked once for each of the common ones.

use std::sync::OnceLock;

use crate::caesar::Shift;
use crate::caesar::kernel::Steps;

/// The greatest size of a number whose shift is kept.
const MOST: i8 = 99;

/// The shifts of one run. The caller's function may be slow, and may count its calls, so it is only
/// asked about a number that a case has.
pub(super) struct Shifts<'a> {
    shift_for: &'a (dyn Fn(i64) -> Shift + Sync),
    known: [OnceLock<(Shift, Steps)>; 2 * MOST as usize + 1],
}

impl<'a> Shifts<'a> {
    pub(super) fn new(shift_for: &'a (dyn Fn(i64) -> Shift + Sync)) -> Self {
        Self { shift_for, known: [const { OnceLock::new() }; _] }
    }

    pub(super) fn get(&self, places: i64) -> Shift {
        self.kept(places).map_or_else(|| (self.shift_for)(places), |&(shift, _)| shift)
    }

    /// The shift and its steps, for a number of up to two digits.
    #[inline(always)]
    pub(super) fn kept(&self, places: i64) -> Option<&(Shift, Steps)> {
        let slot = self.known.get(usize::try_from(places.checked_add(MOST.into())?).ok()?)?;
        Some(slot.get_or_init(move || {
            let shift = (self.shift_for)(places);
            (shift, Steps::new(shift))
        }))
    }
}
