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

/// What a worker makes of a chunk's lines.
#[derive(Default)]
pub(super) struct Answers {
    pub(super) buffer: Vec<u8>,
    pub(super) len: usize,
    /// The lines that were answered or blank.
    pub(super) lines: u64,
    pub(super) cases: u64,
    /// The length of the *head*: the rest of a line that began in an earlier chunk.
    head_len: usize,
    /// The head's shift, once the chunk is [linked](Self::link).
    head_shift: Option<Shift>,
    is_all_head: bool,
    /// The shift of the last line, if that has begun here and not ended.
    unfinished: Option<Shift>,
    /// Why the next line has no answer.
    pub(super) fault: Option<String>,
}

impl Answers {
    /// Takes the shift of the line that earlier chunks left `unfinished`, and leaves its own.
    pub(super) fn link(&mut self, unfinished: &mut Option<Shift>) {
        self.head_shift = *unfinished;
        if !self.is_all_head {
            *unfinished = self.unfinished;
        }
    }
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

    /// Answers every line but the head, for which it leaves room.
    pub(super) fn answer(&self, chunk: Chunk<'_>, answers: &mut Answers) {
        let Self { layout, simd, .. } = *self;
        *answers = Answers { buffer: std::mem::take(&mut answers.buffer), ..Answers::default() };
        // An answer is shorter than its case.
        let out = scratch(&mut answers.buffer, chunk.bytes.len());
        let mut rest = chunk.bytes;
        if chunk.continues {
            let (head, after) = lines::split_first(chunk.bytes);
            rest = after;
            answers.head_len = head.len();
            answers.is_all_head = head.len() == chunk.bytes.len();
            answers.len = head.len();
            if !answers.is_all_head {
                out[answers.len] = b'\n';
                answers.len += 1;
            }
        }
        if let (Some(level), Layout::Bytes) = (simd.vectors, layout) {
            let out = &mut out[answers.len..];
            let done = dispatch!(level, simd => bulk::answer(simd, &self.shifts, rest, out));
            answers.len += done.written;
            answers.lines = done.lines;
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

    /// Shifts the head of a chunk that has been linked.
    pub(super) fn answer_head(&self, chunk: Chunk<'_>, answers: &mut Answers) {
        if let Some(shift) = answers.head_shift {
            let out = scratch(&mut answers.buffer, answers.head_len);
            kernel::shift(self.simd, shift, self.layout, &chunk.bytes[..answers.head_len], out);
        }
    }
}
