//! Stops a job that takes double-byte text for single bytes.
//!
//! In Shift-JIS, GBK, Big5 and CP949, the *trail* byte of a character can look like a letter. So the
//! first bytes that are not UTF-8 go to `chardetng`, each time up to the end of their line. If it names
//! one of those encodings, the job fails at the first trail byte that the shift moves.
//!
//! A job checks for UTF-8 in its work, calls a [`Detector`] in its link, and searches the [`Suspect`]
//! that it gets in its second work. Text that is all UTF-8 needs only the first step.

#[cfg(test)]
mod tests;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use memchr::{memchr2, memrchr2};

use super::encoding::{Encoding, Layout, Leads};
use super::utf8::{is_utf8, whole_utf8};
use super::{Shift, kernel};
use crate::pipeline::lines::MAX_UNCUT_LINE;
use crate::pipeline::{Chunk, Origin};
use crate::{Error, Result, SimdLevel};

/// How much `chardetng` is given in all. That is a dozen lines, and five are enough.
const SAMPLE_LEN: usize = 1024;
/// It scores a character by the ASCII bytes before it too.
const CONTEXT_LEN: usize = 2;

/// How much of `text` can be judged now. A last line that is not UTF-8 waits for its end.
///
/// A long text may be cut inside a character of UTF-8, because whole pages are faster to write.
pub(super) fn judgeable_len(text: &[u8]) -> usize {
    let near_end = text.len().saturating_sub(MAX_UNCUT_LINE);
    let line_start = match memrchr2(b'\n', b'\r', &text[near_end..]) {
        Some(end) => near_end + end + 1,
        None if near_end == 0 => 0,
        None => return text.len(),
    };
    let line = text[line_start..].to_vec();
    let judged_len = if near_end == 0 { line.len() } else { whole_utf8(&line).end };
    if is_utf8(&line[..judged_len]) { text.len() } else { line_start }
}

/// Takes a job's chunks in order.
pub(super) struct Detector {
    level: SimdLevel,
    /// It moves every byte that the job may.
    shift: Shift,
    /// It is made at the first bytes that are not UTF-8, and this is their offset.
    started: Option<(Box<EncodingDetector>, u64)>,
    /// What it has been given, by offset, and how much that is.
    sample: Vec<(u64, Vec<u8>)>,
    sampled_len: usize,
    /// The input before this offset has been sampled.
    sampled_to: u64,
    /// The last chunk's last bytes, if they may start a character of UTF-8.
    cut_character: Vec<u8>,
    guess: Option<(Encoding, Leads)>,
    /// The next chunk starts with a trail byte.
    is_after_lead: bool,
}

/// A chunk that looks double-byte.
#[derive(Clone, Copy)]
pub(super) struct Suspect {
    encoding: Encoding,
    leads: Leads,
    /// The offset of the first bytes that are not UTF-8.
    start: u64,
    /// The offset of a trail byte whose lead is in the chunk before.
    split_trail: Option<u64>,
}

impl Detector {
    /// A shard may start inside a character and end inside a line, so it begins with the text around
    /// its start.
    pub(super) fn new(
        level: SimdLevel,
        shift: Shift,
        origin: Origin<'_>,
        is_shard: bool,
    ) -> Result<Self> {
        const AROUND: u64 = MAX_UNCUT_LINE as u64;
        let mut detector = Self {
            level,
            shift,
            started: None,
            sample: Vec::new(),
            sampled_len: 0,
            sampled_to: 0,
            cut_character: Vec::new(),
            guess: None,
            is_after_lead: false,
        };
        let Some(store) = origin.store.filter(|_| is_shard) else { return Ok(detector) };
        let mut offset = origin.start.saturating_sub(AROUND);
        let mut text = store.read(offset..origin.start + AROUND, &mut Vec::new())?.to_vec();
        if offset + (text.len() as u64) < store.len() {
            text.truncate(whole_utf8(&text).end);
        }
        if offset > 0 {
            let partial_len = text.iter().take_while(|byte| !byte.is_ascii()).count();
            text.drain(..partial_len);
            offset += partial_len as u64;
        }
        detector.sample(offset, &text);
        // The part before the shard shows whether that starts with a trail byte.
        let before = text.get(..origin.start.saturating_sub(offset) as usize).unwrap_or_default();
        detector.follow(offset, before);
        Ok(detector)
    }

    /// `is_whole_utf8` is about the chunk's [whole characters](whole_utf8). It fails if the guess has
    /// changed, and by the new one an earlier chunk was garbled.
    pub(super) fn link(
        &mut self,
        chunk: Chunk<'_>,
        is_whole_utf8: bool,
    ) -> Result<Option<Suspect>> {
        let guess_before = self.guess;
        let whole = whole_utf8(chunk.bytes);
        let before = std::mem::replace(&mut self.cut_character, chunk.bytes[whole.end..].into());
        let joint = [&before, &chunk.bytes[..whole.start]].concat();
        if self.sampled_len < SAMPLE_LEN && !(is_whole_utf8 && is_utf8(&joint)) {
            let offset = chunk.offset - before.len() as u64;
            let copy = [&before, &chunk.bytes[..whole.end]].concat();
            let seen = self.sampled_to.saturating_sub(offset);
            self.sample(offset + seen, copy.get(seen as usize..).unwrap_or_default());
            if guess_before.is_none() {
                self.follow(offset, &before);
            }
        }
        let suspect = self.follow(chunk.offset, chunk.bytes);
        if let Some(suspect) = suspect.filter(|_| self.guess != guess_before) {
            for (offset, text) in self.sample.iter().filter(|(offset, _)| *offset < chunk.offset) {
                suspect.check(self.level, self.shift, *offset, text)?;
            }
        }
        Ok(suspect)
    }

    /// Whether it has seen bytes that are not UTF-8.
    pub(super) fn has_started(&self) -> bool {
        self.started.is_some()
    }

    /// Whether it has seen enough to pass whatever follows.
    pub(super) fn is_satisfied(&self) -> bool {
        self.sampled_len >= SAMPLE_LEN && self.guess.is_none()
    }

    /// Keeps in step with the characters of `text`, which lies at `offset`.
    fn follow(&mut self, offset: u64, text: &[u8]) -> Option<Suspect> {
        let split_trail = std::mem::take(&mut self.is_after_lead).then_some(offset);
        let (encoding, leads) = self.guess?;
        let &(_, start) = self.started.as_ref()?;
        let suspect = Suspect { encoding, leads, start, split_trail };
        let whole = &text[suspect.first_character(offset, text)..];
        self.is_after_lead = leads.ends_with_lead(whole);
        Some(suspect)
    }

    /// Feeds `chardetng` what is not UTF-8 in `text`, which lies at `offset`.
    fn sample(&mut self, offset: u64, text: &[u8]) {
        let mut done = 0;
        while self.sampled_len < SAMPLE_LEN {
            let invalid = done + encoding_rs::Encoding::utf8_valid_up_to(&text[done..]);
            if invalid == text.len() {
                break;
            }
            // The characters just before may be UTF-8 only by chance.
            let before = text[done..invalid].iter().rev().take(SAMPLE_LEN / 2);
            let start = invalid - before.take_while(|byte| !byte.is_ascii()).count();
            let before = text[done..start].iter().rev().take(CONTEXT_LEN);
            let from = start - before.take_while(|byte| byte.is_ascii()).count();
            let rest = &text[invalid..text.len().min(invalid + SAMPLE_LEN)];
            done = invalid + memchr2(b'\n', b'\r', rest).map_or(rest.len(), |end| end + 1);
            let (detector, _) = self.started.get_or_insert_with(|| {
                (Box::new(EncodingDetector::new(Iso2022JpDetection::Deny)), offset + start as u64)
            });
            detector.feed(&text[from..done], false);
            self.sample.push((offset + from as u64, text[from..done].into()));
            self.sampled_len += done - from;
        }
        self.sampled_to = offset + text.len() as u64;
        if let Some((detector, _)) = &self.started {
            let encoding = detector.guess(None, Utf8Detection::Deny).name().parse().ok();
            self.guess = encoding.zip(encoding.and_then(Encoding::leads));
        }
    }
}

impl Suspect {
    /// Fails if `shift` moves a trail byte of `text`, which lies at `offset`.
    pub(super) fn check(
        self,
        level: SimdLevel,
        shift: Shift,
        offset: u64,
        text: &[u8],
    ) -> Result<()> {
        const PIECE: usize = 2048;
        let error = |offset| Err(Error::DoubleByte { encoding: self.encoding.name(), offset });
        let is_moved = |&byte: &u8| shift.byte(byte) != byte;
        if self.split_trail == Some(offset) && text.first().is_some_and(is_moved) {
            return error(offset);
        }
        let layout = Layout::DoubleByte(self.leads);
        let [mut bytewise, mut right] = [[0; PIECE]; 2];
        let mut done = self.first_character(offset, text);
        // A last byte that is left over is a lead, which no shift moves.
        while let len @ 1.. = layout.whole_len(&text[done..text.len().min(done + PIECE)]) {
            let (bytewise, right) = (&mut bytewise[..len], &mut right[..len]);
            kernel::shift(level, shift, Layout::Bytes, &text[done..][..len], bytewise);
            kernel::shift(level, shift, layout, &text[done..][..len], right);
            if bytewise != right {
                let same_len = bytewise.iter().zip(right).take_while(|(a, b)| **a == **b).count();
                return error(offset + (done + same_len) as u64);
            }
            done += len;
        }
        Ok(())
    }

    /// Where in `text`, which lies at `offset`, the first whole character of the encoding starts.
    fn first_character(self, offset: u64, text: &[u8]) -> usize {
        let trail_len = u64::from(self.split_trail == Some(offset));
        self.start.saturating_sub(offset).max(trail_len).min(text.len() as u64) as usize
    }
}
