//! Knows a case's *prefix*, which is its shift and the blank after that, on seeing it again.
//!
//! A file has few different prefixes. The [parser](super::case) reads each once, and after that one
//! multiplication finds it in a table. So the fast path has no grammar of its own to get wrong.

use super::case;
use super::shifts::Shifts;
use crate::caesar::Shift;
use crate::caesar::kernel::Steps;

/// The most bytes of a prefix that is kept.
pub(super) const PREFIX: usize = 4;
/// Found by search, so that no two prefixes from -60 to 99 with the same blank share a slot.
const SPREAD: u32 = 0x2701_1376;

/// The prefixes that one worker has seen in one chunk.
pub(super) struct Prefixes<'a> {
    shifts: &'a Shifts<'a>,
    slots: [Slot; 256],
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Slot {
    key: Key,
    steps: Steps,
}

/// What may be a prefix: a line's first bytes, up to the first later one that cannot be a digit.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(u32);

impl<'a> Prefixes<'a> {
    #[inline(always)]
    pub(super) fn new(shifts: &'a Shifts<'a>) -> Self {
        Self { shifts, slots: [Slot { key: Key::NONE, steps: Steps::new(Shift::new(0)) }; _] }
    }

    /// The steps for the case that starts `text`, and the length of its prefix, if that is known.
    #[inline(always)]
    pub(super) fn get(&self, text: &[u8]) -> Option<(&Steps, usize)> {
        let (key, len) = Key::of(*text.first_chunk()?)?;
        let slot = &self.slots[key.slot()];
        (slot.key == key).then_some((&slot.steps, len))
    }

    /// The same for any `line`, or `None` if it is blank. The error says why it is no case.
    #[inline(always)]
    pub(super) fn get_or_parse(&mut self, line: &[u8]) -> Result<Option<(Steps, usize)>, String> {
        match self.get(line) {
            Some((&steps, len)) => Ok(Some((steps, len))),
            None => self.parse(line),
        }
    }

    #[inline(never)]
    fn parse(&mut self, line: &[u8]) -> Result<Option<(Steps, usize)>, String> {
        let Some((places, text)) = case::parse(line)? else { return Ok(None) };
        let (steps, len) = (Steps::new(self.shifts.get(places)), line.len() - text.len());
        // The line may be shorter than the bytes that a key is cut from.
        let start = std::array::from_fn(|at| line.get(at).copied().unwrap_or_default());
        if let Some((key, _)) = Key::of(start).filter(|&(_, key_len)| key_len == len) {
            self.slots[key.slot()] = Slot { key, steps };
        }
        Ok(Some((steps, len)))
    }
}

impl Key {
    /// No text has this key, since it goes on after a byte that is no digit.
    const NONE: Self = Self(1 << 16);

    /// The key of a line with this `start`, and the number of its bytes.
    #[inline(always)]
    fn of(start: [u8; PREFIX]) -> Option<(Self, usize)> {
        let start = u32::from_le_bytes(start);
        // A digit has bit 4, and a space or a tab does not. Mark the top of each byte without it.
        let others = (!start & 0x1010_1000) << 3;
        let key = Self(start & (others ^ others.checked_sub(1)?));
        Some((key, others.trailing_zeros() as usize / 8 + 1))
    }

    #[inline(always)]
    fn slot(self) -> usize {
        (self.0.wrapping_mul(SPREAD) >> 24) as usize
    }
}
