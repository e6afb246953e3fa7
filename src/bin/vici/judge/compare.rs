//! How an output is held against an answer.

use vici::escape;

/// The name of the checker that does [`Comparison::Lines`] in a pack for another judge.
pub const LINE_CHECKER: &str = "exact_lines";

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    /// Case-sensitive words, with any white space between them.
    Tokens,
    /// As tokens, but numbers may be off by the tolerance, or by that share of the answer.
    Numbers { tolerance: f64 },
    /// Exact but for the kind of line end, and for empty lines at the end.
    Lines,
}

impl Comparison {
    /// Where `actual` first departs from `expected`, if it does.
    pub fn difference(self, expected: &[u8], actual: &[u8]) -> Option<String> {
        let (mut rights, mut wrongs) = (self.parts(expected), self.parts(actual));
        let (at, (right, wrong)) = std::iter::repeat_with(|| (rights.next(), wrongs.next()))
            .take_while(|pair| *pair != (None, None))
            .enumerate()
            .find(|(_, (right, wrong))| {
                !right.zip(*wrong).is_some_and(|(a, b)| self.agree(a, b))
            })?;

        // Of a long line, show the part that differs.
        let bytes = right.unwrap_or_default().iter().zip(wrong.unwrap_or_default());
        let same = bytes.take_while(|(a, b)| a == b).count();
        let skip = if same > 30 { same - 10 } else { 0 };
        let show = |part: Option<&[u8]>| {
            part.map_or("nothing".into(), |part| escape::quote(&part[skip..]))
        };
        let is_one_of_many = at > 0 || rights.next().is_some();
        let answer = if is_one_of_many { format!("answer {}: ", at + 1) } else { String::new() };
        let column = if skip > 0 { format!("from column {}: ", skip + 1) } else { String::new() };
        Some(format!("{answer}{column}expected {}, found {}", show(right), show(wrong)))
    }

    fn agree(self, right: &[u8], found: &[u8]) -> bool {
        let Self::Numbers { tolerance } = self else { return right == found };
        let number =
            |token| str::from_utf8(token).ok()?.parse().ok().filter(|x: &f64| x.is_finite());
        // The epsilon keeps a difference of just the tolerance within it, however that is rounded.
        let is_near = |(right, found): (f64, f64)| {
            (right - found).abs() <= (tolerance + f64::EPSILON) * right.abs().max(1.0)
        };
        right == found || number(right).zip(number(found)).is_some_and(is_near)
    }

    fn parts(self, output: &[u8]) -> Box<dyn Iterator<Item = &[u8]> + '_> {
        // As C's `isspace`, which other judges go by.
        let is_space = |byte: &u8| byte.is_ascii_whitespace() || *byte == b'\x0b';
        match self {
            Self::Tokens | Self::Numbers { .. } => {
                Box::new(output.split(is_space).filter(|token| !token.is_empty()))
            }
            Self::Lines => Box::new(lines(output)),
        }
    }
}

/// The lines of `text` up to the last that is not empty. LF, CRLF and CR each end one.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone + Send {
    let last = text.iter().rposition(|byte| !b"\r\n".contains(byte));
    last.into_iter()
        .flat_map(|last| text[..=last].split(|&byte| byte == b'\n'))
        .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
}
