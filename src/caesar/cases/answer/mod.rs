//! A worker's part of the cases job: answer the lines of a chunk.

mod bulk;
mod case;
mod prefixes;
mod shifts;
#[cfg(test)]
mod tests;

use fearless_simd::dispatch;

use crate::caesar::encoding::Layout;
use crate::caesar::{Shift, kernel};
use crate::pipeline::{Chunk, lines, scratch};
use crate::simd::{SimdLevel, Slow};
use shifts::Shifts;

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
    shifts: Shifts<'a>,
    layout: Layout,
    simd: SimdLevel,
}

impl<'a> Answerer<'a> {
    pub(super) fn new(
        shift_for: &'a (dyn Fn(i64) -> Shift + Sync),
        layout: Layout,
        simd: SimdLevel,
    ) -> Self {
        Self { shifts: Shifts::new(shift_for), layout, simd }
    }

    pub(super) fn answer(&self, chunk: Chunk<'_>, answers: &mut Answers) {
        let Self { layout, simd, .. } = *self;
        *answers = Answers { buffer: std::mem::take(&mut answers.buffer), ..Answers::default() };
        // An answer is shorter than its case.
        let out = scratch(&mut answers.buffer, chunk.bytes.len());
        let mut rest =
            if chunk.continues { lines::split_first(chunk.bytes).1 } else { chunk.bytes };
        if let (Some(level), Layout::Bytes) = (simd.vectors, layout) {
            let done = dispatch!(level, simd => bulk::answer(simd, &self.shifts, rest, out));
            (answers.len, answers.lines) = (done.written, done.lines);
            answers.cases = done.lines - done.blank_lines;
            rest = &rest[done.read..];
        }
        for (offset, line) in lines::split(rest) {
            match case::parse(line) {
                Ok(None) => {}
                Ok(Some((places, text))) => {
                    Slow::Shift.note();
                    let shift = self.shifts.get(places);
                    kernel::shift(simd, shift, layout, text, &mut out[answers.len..][..text.len()]);
                    answers.len += text.len();
                    answers.cases += 1;
                    if offset + line.len() == rest.len() {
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
