//! The forgiving parser of one case. This is the reference for the bulk path.

use std::sync::OnceLock;

use crate::caesar::{Shift, parse_places};
use crate::escape::quote;
use crate::pipeline::lines::{self, MAX_UNCUT_LINE};
use crate::simd::SlowPath;

/// The shifts of the numbers from `-MAX_CACHED` to this are cached.
const MAX_CACHED: i64 = 99;

pub(super) struct CaseParser<'a> {
    /// The caller's function may be slow, and may count its calls, so it is only called for a
    /// number that a case has.
    shift_for: &'a (dyn Fn(i64) -> Shift + Sync),
    cache: [OnceLock<Shift>; 2 * MAX_CACHED as usize + 1],
}

impl<'a> CaseParser<'a> {
    pub(super) fn new(shift_for: &'a (dyn Fn(i64) -> Shift + Sync)) -> Self {
        Self { shift_for, cache: [const { OnceLock::new() }; _] }
    }

    /// The shift and the text of a line, or `None` if it is blank. The error says why it is no case.
    ///
    /// Only the part of a line that no cut can fall in decides whether it is a case.
    pub(super) fn parse<'l>(&self, line: &'l [u8]) -> Result<Option<(Shift, &'l [u8])>, String> {
        SlowPath::Line.record();
        let start = &line[..line.len().min(MAX_UNCUT_LINE + 1)];
        let field = lines::skip_blanks(start);
        if field.is_empty() && line.len() <= MAX_UNCUT_LINE {
            return Ok(None);
        }
        let len = field.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-')).count();
        let (number, after) = field.split_at(len);
        let expected = match (parse_places(number), lines::blank_len(after)) {
            (Some(places), space @ 1..) => {
                return Ok(Some((self.shift(places), &line[start.len() - after.len() + space..])));
            }
            (Some(_), 0) => "a space and the text after the shift",
            (None, _) => "a shift (a whole number of up to 64 bits), a space and the text",
        };
        Err(format!("expected {expected}, found {}", quote(start)))
    }

    fn shift(&self, places: i64) -> Shift {
        if !(-MAX_CACHED..=MAX_CACHED).contains(&places) {
            return (self.shift_for)(places);
        }
        *self.cache[(places + MAX_CACHED) as usize].get_or_init(|| (self.shift_for)(places))
    }
}
