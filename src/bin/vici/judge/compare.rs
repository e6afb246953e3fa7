//! How an output is held against an answer.

use vici::escape;

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    /// Case-sensitive words, with any white space between them.
    Tokens,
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
            .find(|(_, (right, wrong))| right != wrong)?;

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

    fn parts(self, output: &[u8]) -> Box<dyn Iterator<Item = &[u8]> + '_> {
        match self {
            Self::Tokens => {
                Box::new(output.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty()))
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
