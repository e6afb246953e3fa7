//! The forgiving parser of one case.

use crate::caesar::parse_places;
use crate::escape::quote;
use crate::pipeline::lines::{self, WHOLE_LINE};
use crate::simd::Slow;

/// The shift and the text of a line, or `None` if it is blank.
///
/// Only the part of a line that no cut can fall in decides whether it is a case.
pub(super) fn parse(line: &[u8]) -> Result<Option<(i64, &[u8])>, String> {
    Slow::Line.note();
    let start = &line[..line.len().min(WHOLE_LINE + 1)];
    let field = lines::skip_blanks(start);
    if field.is_empty() && line.len() <= WHOLE_LINE {
        return Ok(None);
    }
    let len = field.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-')).count();
    let (number, after) = field.split_at(len);
    let expected = match (parse_places(number), lines::blank_len(after)) {
        (Some(places), space @ 1..) => {
            return Ok(Some((places, &line[start.len() - after.len() + space..])));
        }
        (Some(_), 0) => "a space and the text after the shift",
        (None, _) => "a shift (a whole number of up to 64 bits), a space and the text",
    };
    Err(format!("expected {expected}, found {}", quote(start)))
}
