//! A worker's part of the cases job: answer the lines of a chunk.

use crate::SimdLevel;
use crate::caesar::encoding::Layout;
use crate::caesar::{Shift, kernel, parse_places};
use crate::escape::quote;
use crate::pipeline::lines::{self, WHOLE_LINE};
use crate::pipeline::{Chunk, scratch};

/// What a worker makes of a chunk's lines, but for the rest of one that began in an earlier chunk.
#[derive(Default)]
pub(super) struct Answers {
    pub(super) buffer: Vec<u8>,
    pub(super) len: usize,
    /// The lines that were answered or blank.
    pub(super) lines: u64,
    pub(super) cases: u64,
    /// The shift of the last line, if that has not ended.
    pub(super) unfinished: Option<Shift>,
    /// Why the next line has no answer.
    pub(super) fault: Option<String>,
}

/// What every chunk of one run is answered with.
pub(super) struct Answerer<'a> {
    shift_for: &'a (dyn Fn(i64) -> Shift + Sync),
    layout: Layout,
    simd: SimdLevel,
}

impl<'a> Answerer<'a> {
    pub(super) fn new(
        shift_for: &'a (dyn Fn(i64) -> Shift + Sync),
        layout: Layout,
        simd: SimdLevel,
    ) -> Self {
        Self { shift_for, layout, simd }
    }

    pub(super) fn answer(&self, chunk: Chunk<'_>, answers: &mut Answers) {
        let Self { layout, simd, .. } = *self;
        *answers = Answers { buffer: std::mem::take(&mut answers.buffer), ..Answers::default() };
        // An answer is shorter than its case.
        let out = scratch(&mut answers.buffer, chunk.bytes.len());
        for (offset, line) in lines::split(chunk.bytes).skip(usize::from(chunk.continues)) {
            match parse_case(line) {
                Ok(None) => {}
                Ok(Some((places, text))) => {
                    let shift = (self.shift_for)(places);
                    kernel::shift(simd, shift, layout, text, &mut out[answers.len..][..text.len()]);
                    answers.len += text.len();
                    answers.cases += 1;
                    if offset + line.len() == chunk.bytes.len() {
                        answers.unfinished = Some(shift);
                    } else {
                        out[answers.len] = b'\n';
                        answers.len += 1;
                    }
                }
                Err(cause) => {
                    answers.fault = Some(cause);
                    return;
                }
            }
            answers.lines += 1;
        }
    }
}

/// The shift and the text of a line, or `None` if it is blank.
///
/// Only the part of a line that no cut can fall in decides whether it is a case.
fn parse_case(line: &[u8]) -> Result<Option<(i64, &[u8])>, String> {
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
