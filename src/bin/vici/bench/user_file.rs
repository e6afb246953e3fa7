//! A user's file as a workload: which job it is for, and where it can be cut.

use std::io;

use memchr::{memrchr2, memrchr2_iter};
use vici::caesar::Cases;
use vici::conquest::Batch;
use vici::suite::JobKind;
use vici::{Input, Options, Result};

use super::{invalid_data, read_prefix};

/// How much of a text is measured by default.
const TEXT_BYTES: usize = 256_000_000;
/// The same for cases. The plain solvers would take too long over more.
pub const CASES_BYTES: usize = 32_000_000;
/// How far to read past the largest size, to see whether a case starts there.
const LOOK_AHEAD: usize = 4096;

/// The start of a file, decompressed and in UTF-8.
pub struct UserFile {
    pub name: String,
    pub job: JobKind,
    bytes: Vec<u8>,
}

impl UserFile {
    /// Reads enough of `input` for a table of `largest` bytes. Without a `job`, it detects one.
    pub fn read(
        name: String,
        input: Input<'_>,
        job: Option<JobKind>,
        largest: Option<usize>,
    ) -> Result<Self> {
        let bytes = read_prefix(input, largest.unwrap_or(TEXT_BYTES) + LOOK_AHEAD)?;
        if bytes.is_empty() {
            return Err(invalid_data("it is empty"));
        }
        Ok(Self { name, job: job.unwrap_or_else(|| detect_job(&bytes)), bytes })
    }

    /// The sizes that were `asked` for, or the default, each capped at the file's length.
    pub fn table_sizes(&self, asked: &[usize]) -> Result<Vec<usize>> {
        let default = [if self.job == JobKind::Caesar { TEXT_BYTES } else { CASES_BYTES }];
        let asked = if asked.is_empty() { &default } else { asked };
        let mut sizes: Vec<_> = asked.iter().map(|&size| size.min(self.bytes.len())).collect();
        // Its count is not in any table, so a whole batch is checked here, with its own line numbers.
        if self.job == JobKind::Conquest && sizes.contains(&self.bytes.len()) {
            Batch::new().run(Input::from_bytes(&self.bytes), io::sink(), &Options::new())?;
        }
        sizes.dedup_by_key(|size| self.prefix(*size).len());
        if self.prefix(sizes[0]).is_empty() {
            let why = format!("no case ends in its first {} bytes; raise --size", sizes[0]);
            return Err(invalid_data(why));
        }
        Ok(sizes)
    }

    pub fn is_longer_than(&self, size: usize) -> bool {
        size < self.bytes.len()
    }

    /// The text or the whole cases in its first `size` bytes. A program expects nothing before the
    /// first case, so a BOM and a count of the cases are dropped.
    pub fn prefix(&self, size: usize) -> &[u8] {
        let bytes = &self.bytes[..self.end(size)];
        let cases = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match self.job {
            JobKind::Caesar => bytes,
            JobKind::Cases => cases,
            JobKind::Conquest => {
                let lines = cases.split_inclusive(is_line_end);
                let dropped = lines
                    .take_while(|line| matches!(shape(line), LineShape::Blank | LineShape::Count));
                &cases[dropped.map(<[u8]>::len).sum()..]
            }
        }
    }

    /// The last offset up to `size` at which it can be cut.
    fn end(&self, size: usize) -> usize {
        let bytes = &self.bytes;
        if !self.is_longer_than(size) {
            return bytes.len();
        }
        let mut line_starts = memrchr2_iter(b'\n', b'\r', &bytes[..size]).map(|end| end + 1);
        let is_header = |&start: &usize| shape(&bytes[start..]) == LineShape::Header;
        match self.job {
            JobKind::Caesar => size,
            JobKind::Cases => line_starts.next().unwrap_or(0),
            JobKind::Conquest => line_starts.find(is_header).unwrap_or(0),
        }
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// What a line of a conquest batch looks like. Only the job checks that it is valid.
#[derive(Clone, Copy, PartialEq)]
enum LineShape {
    Blank,
    Count,
    Header,
    Action,
    Other,
}

/// The shape of the first line of `bytes`.
fn shape(bytes: &[u8]) -> LineShape {
    let line = bytes.split(is_line_end).next().unwrap_or_default();
    let mut fields = line.split(|byte| !byte.is_ascii_graphic()).filter(|field| !field.is_empty());
    let is_number = |field: &[u8]| field.iter().all(u8::is_ascii_digit);
    match (fields.next(), fields.next(), fields.next()) {
        (None, ..) => LineShape::Blank,
        (Some(count), None, _) if is_number(count) => LineShape::Count,
        (Some(n), Some(h), None) if is_number(n) && is_number(h) => LineShape::Header,
        (Some(b"A" | b"D" | b"a" | b"d"), Some(_), None) => LineShape::Action,
        _ => LineShape::Other,
    }
}

/// A batch is known by its first lines, but Caesar cases by all, since many texts start like them.
fn detect_job(bytes: &[u8]) -> JobKind {
    use LineShape::{Action, Blank, Count, Header};
    let shapes = bytes.split(is_line_end).map(shape);
    let first: Vec<_> = shapes.filter(|&shape| shape != Blank).take(3).collect();
    if matches!(first[..], [Header, Action, ..] | [Count, Header, Action]) {
        return JobKind::Conquest;
    }
    // The last line may have been cut short.
    let whole_lines = &bytes[..memrchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())];
    match Cases::new().run(Input::from_bytes(whole_lines), io::sink(), &Options::new()) {
        Ok(summary) if summary.cases > 0 => JobKind::Cases,
        _ => JobKind::Caesar,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(text: &str) -> UserFile {
        UserFile::read(String::new(), Input::from_bytes(text.as_bytes()), None, None).unwrap()
    }

    #[test]
    fn the_content_tells_the_job() {
        for (text, job) in [
            ("1 5\nA 5\nD 0\n", JobKind::Conquest),
            ("\u{feff}1\r\n\r\n 1\t5\r\na\u{a0}5\r\nd 0", JobKind::Conquest),
            ("1 5\rA 5\rD 0\r", JobKind::Conquest),
            ("1 AB\n-4 a B z", JobKind::Cases),
            ("1 5\n2 6\n", JobKind::Cases),
            ("1984 was a year.\nSo was the next.\n", JobKind::Caesar),
            ("\n\n", JobKind::Caesar),
        ] {
            assert_eq!(file(text).job, job, "{text:?}");
        }
    }

    #[test]
    fn a_cut_keeps_whole_cases_and_drops_their_count() {
        let batch = file("2\n1 5\nA 5\nD 0\n1 6\nA 1\nA 1\n");
        assert_eq!(batch.prefix(14), b"1 5\nA 5\nD 0\n");
        assert_eq!(batch.prefix(25), b"1 5\nA 5\nD 0\n");
        assert_eq!(batch.prefix(26), &batch.bytes[2..]);
        assert_eq!(batch.table_sizes(&[14, 25, 100, 200]).unwrap(), [14, 26]);
        assert!(batch.table_sizes(&[13]).is_err());
        assert_eq!(file("1 AB\n2 CD\n").prefix(9), b"1 AB\n");
        assert_eq!(file("1 AB\r2 CD\r").prefix(9), b"1 AB\r");
        assert_eq!(file("2\r1 5\rA 5\rD 0\r1 6\rA 1\rA 1\r").prefix(25), b"1 5\rA 5\rD 0\r");
    }

    #[test]
    fn only_a_text_keeps_its_bom() {
        assert_eq!(file("\u{feff}1 5\nA 5\nD 0\n").prefix(99), b"1 5\nA 5\nD 0\n");
        assert_eq!(file("\u{feff}1 AB\n").prefix(99), b"1 AB\n");
        assert_eq!(file("\u{feff}Veni").prefix(99), "\u{feff}Veni".as_bytes());
    }
}
