//! The strict reader that validators are written with. It forgives nothing.

use std::ops::RangeInclusive;

use vici::escape;

/// The first place where an input is not as the judge would give it. Both numbers are from 1.
#[derive(Debug, PartialEq, Eq)]
pub struct Violation {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

pub struct Strict<'a> {
    input: &'a [u8],
    at: usize,
}

type Result<T = ()> = std::result::Result<T, Violation>;

impl<'a> Strict<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { input, at: 0 }
    }

    /// A number with no sign and no leading zero.
    pub fn number(&mut self, name: &str, range: RangeInclusive<u64>) -> Result<u64> {
        let digits = self.peek_while(u8::is_ascii_digit);
        let expected = || format!("{name}, from {} to {}", range.start(), range.end());
        let value = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
        match (digits, value.filter(|value| range.contains(value))) {
            ([], _) => Err(self.unexpected(&expected())),
            ([b'0', _, ..], _) => Err(self.violation(
                &expected(),
                &format!("{}, with a leading zero", escape::quote(digits)),
            )),
            (_, None) => Err(self.violation(&expected(), &escape::quote(digits))),
            (_, Some(value)) => {
                self.at += digits.len();
                Ok(value)
            }
        }
    }

    /// One of the bytes in `allowed`.
    pub fn one_of(&mut self, name: &str, allowed: &[u8]) -> Result {
        if !self.input.get(self.at).is_some_and(|byte| allowed.contains(byte)) {
            return Err(self.unexpected(name));
        }
        self.at += 1;
        Ok(())
    }

    /// From one to `most` bytes that are `allowed`, up to the end of the line.
    pub fn text(&mut self, name: &str, most: usize, allowed: impl Fn(&u8) -> bool) -> Result {
        let len = self.peek_while(allowed).len();
        self.at += len.min(most);
        match self.input.get(self.at) {
            _ if len > most => {
                Err(self.violation(&format!("at most {most} characters"), &len.to_string()))
            }
            None | Some(b'\r' | b'\n') if len > 0 => Ok(()),
            _ => Err(self.unexpected(name)),
        }
    }

    pub fn space(&mut self) -> Result {
        self.one_of("one space", b" ")
    }

    pub fn line_end(&mut self) -> Result {
        self.one_of("a line feed", b"\n")
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.input.len()
    }

    pub fn end(&self) -> Result {
        if !self.is_at_end() {
            Err(self.unexpected("the end of the file, after one case"))
        } else {
            Ok(())
        }
    }

    fn peek_while(&self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let rest = &self.input[self.at..];
        &rest[..rest.iter().take_while(|byte| wanted(byte)).count()]
    }

    fn unexpected(&self, expected: &str) -> Violation {
        let found = match self.input[self.at..] {
            [] => "the end of the file".into(),
            [b'\n', ..] => "a line feed".into(),
            [b'\r', ..] => "a carriage return".into(),
            [b' ', ..] => "a space".into(),
            [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                "a byte order mark".into()
            }
            _ => escape::quote(self.peek_while(|byte| !b" \r\n".contains(byte))),
        };
        self.violation(expected, &found)
    }

    fn violation(&self, expected: &str, found: &str) -> Violation {
        let lines = self.input[..self.at].split(|&byte| byte == b'\n');
        let (line, column) = lines.fold((0, 0), |(line, _), text| (line + 1, text.len() + 1));
        Violation { line, column, cause: format!("expected {expected}, found {found}") }
    }
}
