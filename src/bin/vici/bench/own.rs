//! A user's own file as a workload: which job it is for, and where it can be cut.

use std::io::{self, Read};

use vici::caesar::Cases;
use vici::{Error, Input, Options, Result};

use super::plan::IN_MEMORY;
use super::suite::Job;

/// How much of a file of cases is measured by default. The plain solvers take long over more.
const CASES: usize = 32_000_000;
/// How far to read past the largest size, to see whether a case starts there.
const LOOK_AHEAD: usize = 4096;

/// The start of a file, decompressed and in UTF-8.
pub struct OwnFile {
    pub name: String,
    pub job: Job,
    bytes: Vec<u8>,
}

impl OwnFile {
    /// Reads enough of `input` for a table of `largest` bytes. Without a `job`, its content decides.
    pub fn read(
        name: String,
        input: Input<'_>,
        job: Option<Job>,
        largest: Option<usize>,
    ) -> Result<Self> {
        let (most, mut bytes) = (largest.unwrap_or(IN_MEMORY) + LOOK_AHEAD, Vec::new());
        let mut reader = input.decode_utf16()?.into_reader().take(most as u64);
        reader.read_to_end(&mut bytes).map_err(Error::Read)?;
        if bytes.is_empty() {
            return Err(unfit("it is empty"));
        }
        Ok(Self { name, job: job.unwrap_or_else(|| job_of(&bytes)), bytes })
    }

    /// The sizes of its tables: those `asked` for, or the default, up to the file's own.
    pub fn sizes(&self, asked: &[usize]) -> Result<Vec<usize>> {
        let default = [if self.job == Job::Caesar { IN_MEMORY } else { CASES }];
        let asked = if asked.is_empty() { &default } else { asked };
        let mut sizes: Vec<_> = asked.iter().map(|&size| size.min(self.bytes.len())).collect();
        sizes.dedup_by_key(|size| self.start(*size).len());
        if self.start(sizes[0]).is_empty() {
            let size = sizes[0];
            return Err(unfit(&format!("no case ends in its first {size} bytes; raise --size")));
        }
        Ok(sizes)
    }

    /// Whether a table of `size` bytes leaves some of the file out.
    pub fn is_cut_at(&self, size: usize) -> bool {
        size < self.bytes.len()
    }

    /// The whole cases in its first `size` bytes.
    pub fn start(&self, size: usize) -> &[u8] {
        if !self.is_cut_at(size) {
            return &self.bytes;
        }
        let mut line_starts = (1..=size).rev().filter(|&at| self.bytes[at - 1] == b'\n');
        match self.job {
            Job::Caesar => &self.bytes[..size],
            Job::Cases => &self.bytes[..line_starts.next().unwrap_or(0)],
            Job::Conquest => {
                let is_header = |&at: &usize| shape(first_line(&self.bytes[at..])) == Line::Header;
                let cases = &self.bytes[..line_starts.find(is_header).unwrap_or(0)];
                // A leading count would be of more cases than are left.
                let lead = cases.split_inclusive(|&byte| byte == b'\n');
                let lead = lead.take_while(|line| matches!(shape(line), Line::Blank | Line::Count));
                &cases[lead.map(<[u8]>::len).sum()..]
            }
        }
    }
}

/// What a line of a batch looks like. The job itself checks it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    Blank,
    Count,
    Header,
    Action,
    Other,
}

fn shape(line: &[u8]) -> Line {
    let mut fields = line.split(|byte| !byte.is_ascii_graphic()).filter(|field| !field.is_empty());
    let is_number = |field: &[u8]| field.iter().all(u8::is_ascii_digit);
    match (fields.next(), fields.next(), fields.next()) {
        (None, ..) => Line::Blank,
        (Some(count), None, _) if is_number(count) => Line::Count,
        (Some(rounds), Some(health), None) if is_number(rounds) && is_number(health) => {
            Line::Header
        }
        (Some(b"A" | b"D" | b"a" | b"d"), Some(_), None) => Line::Action,
        _ => Line::Other,
    }
}

fn first_line(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == b'\n').next().unwrap_or_default()
}

/// A batch shows in its first lines. Many a text starts as Caesar cases do, so all lines count.
fn job_of(bytes: &[u8]) -> Job {
    let lines = bytes.split(|&byte| byte == b'\n').map(shape).filter(|&line| line != Line::Blank);
    if let [Line::Header, Line::Action, ..] | [Line::Count, Line::Header, Line::Action] =
        lines.take(3).collect::<Vec<_>>()[..]
    {
        return Job::Conquest;
    }
    // The last line may have been cut short.
    let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(bytes, |end| &bytes[..end]);
    match Cases::new().run(Input::from_bytes(whole), io::sink(), &Options::new()) {
        Ok(summary) if summary.cases > 0 => Job::Cases,
        _ => Job::Caesar,
    }
}

fn unfit(why: &str) -> Error {
    Error::Read(io::Error::new(io::ErrorKind::InvalidData, why))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(text: &str) -> OwnFile {
        OwnFile::read(String::new(), Input::from_bytes(text.as_bytes()), None, None).unwrap()
    }

    #[test]
    fn the_content_tells_the_job() {
        for (text, job) in [
            ("1 5\nA 5\nD 0\n", Job::Conquest),
            ("\u{feff}1\r\n\r\n 1\t5\r\na\u{a0}5\r\nd 0", Job::Conquest),
            ("1 AB\n-4 a B z", Job::Cases),
            ("1 5\n2 6\n", Job::Cases),
            ("1984 was a year.\nSo was the next.\n", Job::Caesar),
            ("\n\n", Job::Caesar),
        ] {
            assert_eq!(file(text).job, job, "{text:?}");
        }
    }

    #[test]
    fn a_cut_keeps_whole_cases_and_drops_their_count() {
        let batch = file("2\n1 5\nA 5\nD 0\n1 6\nA 1\nA 1\n");
        assert_eq!(batch.start(14), b"1 5\nA 5\nD 0\n");
        assert_eq!(batch.start(25), b"1 5\nA 5\nD 0\n");
        assert_eq!(batch.start(26), batch.bytes);
        assert_eq!(batch.sizes(&[14, 25, 100, 200]).unwrap(), [14, 26]);
        assert!(batch.sizes(&[13]).is_err());
        assert_eq!(file("1 AB\n2 CD\n").start(9), b"1 AB\n");
    }
}
