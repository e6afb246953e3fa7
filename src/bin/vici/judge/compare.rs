//! Compares an output with an answer.

use std::fmt;
use std::iter::repeat_n;

use vici::escape;

use super::tolerance::Tolerance;

/// The name of the checker that does [`Comparison::LINES`] in a pack for another judge.
pub const LINE_CHECKER: &str = "exact_lines";
/// The part that follows each line's tokens, where line breaks count.
const LINE_BREAK: &[u8] = b"\n";

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Comparison {
    pub split: Split,
    /// For ASCII letters only.
    pub ignores_case: bool,
    pub tolerance: Option<Tolerance>,
}

/// How an output is cut into the parts that are compared.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Split {
    /// Words, with any white space between them.
    #[default]
    Tokens,
    /// Words, and the ends of the lines that have any: DMOJ's `standard`.
    TokensByLine,
    /// As `TokensByLine`, but a line of only spaces counts: DMOJ's `floats`.
    TokensByNonemptyLine,
    /// Words, and the white space between them.
    TokensAndSpaces,
    /// Lines, but for the kind of line end, and for empty lines at the end.
    Lines,
    /// Lines that are not empty, without the spaces around them: DMOJ's `linecount`.
    TrimmedLines,
    /// What lies between any CR or LF, without the spaces at its end: DMOJ's `rstripped`.
    StrippedLines { skips_empty: bool },
    /// As `TokensByNonemptyLine`, with the lines in sorted order: DMOJ's `sorted`.
    SortedLines,
    /// DMOJ's `unordered`.
    SortedTokens,
    /// All but white space: DMOJ's `easy`.
    SortedBytes,
}

impl Comparison {
    pub const TOKENS: Self = Self::exact(Split::Tokens);
    pub const LINES: Self = Self::exact(Split::Lines);

    pub const fn exact(split: Split) -> Self {
        Self { split, ignores_case: false, tolerance: None }
    }

    /// A tolerance applies to words, so lines are then split into them, and nothing is sorted.
    pub fn with_tolerance(self, tolerance: Tolerance) -> Self {
        let split = match self.split {
            Split::Lines | Split::TrimmedLines | Split::StrippedLines { .. } => Split::TokensByLine,
            Split::SortedLines | Split::SortedTokens | Split::SortedBytes => Split::TokensByLine,
            words => words,
        };
        Self { split, tolerance: Some(tolerance), ..self }
    }

    /// Describes where `actual` first differs from `expected`, if it does.
    pub fn difference(self, expected: &[u8], actual: &[u8]) -> Option<String> {
        let mut expected_parts = self.parts(expected);
        let mut actual_parts = self.parts(actual);
        let mut matched = 0;
        let (wanted, found) = loop {
            match (expected_parts.next(), actual_parts.next()) {
                (None, None) => return None,
                (Some(wanted), Some(found)) if self.matches(wanted, found) => matched += 1,
                mismatch => break mismatch,
            }
        };

        // Of a long line, show the part that differs.
        let bytes = wanted.unwrap_or_default().iter().zip(found.unwrap_or_default());
        let same = bytes.take_while(|(a, b)| a == b).count();
        let skip = if same > 30 { same - 10 } else { 0 };
        let show = |part: Option<&[u8]>| match part {
            None => "nothing".into(),
            Some(LINE_BREAK) => "the end of a line".into(),
            Some(part) => escape::quote(&part[skip..]),
        };
        let is_answer = |part: &&[u8]| self.split == Split::Lines || !part.iter().all(is_space);
        let number = 1 + self.parts(expected).take(matched).filter(is_answer).count();
        let has_many = number > 1 || expected_parts.any(|part| is_answer(&part));
        let answer = if has_many { format!("answer {number}: ") } else { String::new() };
        let column = if skip > 0 { format!("from column {}: ", skip + 1) } else { String::new() };
        let is_sorted =
            matches!(self.split, Split::SortedLines | Split::SortedTokens | Split::SortedBytes);
        let order = if is_sorted { "in sorted order, " } else { "" };
        Some(format!("{order}{answer}{column}expected {}, found {}", show(wanted), show(found)))
    }

    /// The share of a case's points that an output earns, whatever its verdict. Only `linecount` has one.
    pub fn partial_credit(self, expected: &[u8], actual: &[u8]) -> Option<f64> {
        if self.split != Split::TrimmedLines {
            return None;
        }
        let lines = self.parts(expected).count();
        if lines == 0 || self.parts(actual).count() > lines {
            return None;
        }
        let right = self.parts(expected).zip(self.parts(actual)).filter(|(a, b)| a == b).count();
        Some(right as f64 / lines as f64)
    }

    fn matches(self, expected: &[u8], actual: &[u8]) -> bool {
        match self.tolerance.and_then(|tolerance| tolerance.accepts(expected, actual)) {
            Some(is_near) => is_near,
            None if self.ignores_case => expected.eq_ignore_ascii_case(actual),
            None => expected == actual,
        }
    }

    fn parts(self, output: &[u8]) -> Box<dyn Iterator<Item = &[u8]> + '_> {
        let all_lines = output.split(|byte| b"\r\n".contains(byte));
        let nonempty = all_lines.clone().filter(|line| !line.is_empty());
        let with_end = |line| tokens(line).chain([LINE_BREAK]);
        match self.split {
            Split::Tokens => Box::new(tokens(output)),
            Split::TokensByLine => {
                Box::new(nonempty.filter(|line| !line.iter().all(is_space)).flat_map(with_end))
            }
            Split::TokensByNonemptyLine => Box::new(nonempty.flat_map(with_end)),
            Split::TokensAndSpaces => Box::new(output.chunk_by(|a, b| is_space(a) == is_space(b))),
            Split::Lines => Box::new(lines(output)),
            Split::TrimmedLines => Box::new(nonempty.map(trim)),
            Split::StrippedLines { skips_empty: true } => Box::new(nonempty.map(trim_end)),
            Split::StrippedLines { skips_empty: false } => Box::new(all_lines.map(trim_end)),
            Split::SortedLines => {
                let mut lines = Vec::from_iter(nonempty);
                lines.sort_unstable_by(|a, b| tokens(a).cmp(tokens(b)));
                Box::new(lines.into_iter().flat_map(with_end))
            }
            Split::SortedTokens => {
                let mut tokens = Vec::from_iter(tokens(output));
                tokens.sort_unstable();
                Box::new(tokens.into_iter())
            }
            Split::SortedBytes => {
                // For each value, one of its bytes and how many there are.
                let mut counts: [(&[u8], usize); 256] = [(&[], 0); 256];
                for byte in output.chunks(1).filter(|byte| !is_space(&byte[0])) {
                    let entry = &mut counts[usize::from(byte[0].to_ascii_lowercase())];
                    *entry = (byte, entry.1 + 1);
                }
                Box::new(counts.into_iter().flat_map(|(byte, count)| repeat_n(byte, count)))
            }
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = match self.split {
            Split::Tokens => "tokens",
            Split::TokensByLine | Split::TokensByNonemptyLine => "tokens line by line",
            Split::TokensAndSpaces => "tokens and spaces",
            Split::Lines => "exact lines",
            Split::TrimmedLines => "trimmed lines",
            Split::StrippedLines { .. } => "lines without their last spaces",
            Split::SortedLines => "sorted lines",
            Split::SortedTokens => "sorted tokens",
            Split::SortedBytes => "sorted characters",
        };
        let case = if self.ignores_case { "any" } else { "the same" };
        write!(f, "{parts} in {case} case")?;
        self.tolerance.map_or(Ok(()), |tolerance| write!(f, ", {tolerance}"))
    }
}

/// As C's `isspace`, which other judges go by.
fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b'\x0b'
}

fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(is_space).filter(|token| !token.is_empty())
}

fn trim(line: &[u8]) -> &[u8] {
    trim_end(&line[line.iter().take_while(|byte| is_space(byte)).count()..])
}

fn trim_end(line: &[u8]) -> &[u8] {
    &line[..line.len() - line.iter().rev().take_while(|byte| is_space(byte)).count()]
}

/// The lines of `text` up to the last that is not empty. LF, CRLF and CR each end one.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone + Send {
    let last = text.iter().rposition(|byte| !b"\r\n".contains(byte));
    last.into_iter()
        .flat_map(|last| text[..=last].split(|&byte| byte == b'\n'))
        .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
}
