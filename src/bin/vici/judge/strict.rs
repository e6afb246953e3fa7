//! The strict reader that validators are written with. It forgives nothing.

use std::ops::RangeInclusive;

use vici::escape;

pub struct StrictReader<'a> {
    input: &'a [u8],
    /// What is left of `input`.
    pub rest: &'a [u8],
}

/// An error is `LINE:COLUMN: cause`, for the first place where an input is not as the judge would give it.
type Result<T = ()> = std::result::Result<T, String>;

impl<'a> StrictReader<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { input, rest: input }
    }

    /// A number with no sign and no leading zero.
    pub fn number(&mut self, name: &str, range: RangeInclusive<u64>) -> Result<u64> {
        let digits = self.peek_while(u8::is_ascii_digit);
        let value = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
        let found = match (digits, value) {
            ([], _) => self.describe_next(),
            ([b'0', _, ..], _) => format!("{}, with a leading zero", escape::quote(digits)),
            (_, Some(value)) if range.contains(&value) => {
                self.rest = &self.rest[digits.len()..];
                return Ok(value);
            }
            _ => escape::quote(digits),
        };
        Err(self.violation(&format!("{name}, from {} to {}", range.start(), range.end()), &found))
    }

    /// One of the bytes in `allowed`.
    pub fn one_of(&mut self, name: &str, allowed: &[u8]) -> Result {
        match self.rest {
            [byte, rest @ ..] if allowed.contains(byte) => self.rest = rest,
            _ => return Err(self.violation(name, &self.describe_next())),
        }
        Ok(())
    }

    /// From one to `max_len` bytes that are `allowed`, up to the end of the line.
    pub fn text(&mut self, name: &str, max_len: usize, allowed: impl Fn(&u8) -> bool) -> Result {
        let len = self.peek_while(allowed).len();
        self.rest = &self.rest[len.min(max_len)..];
        if len > max_len {
            return Err(self.violation(&format!("at most {max_len} characters"), &len.to_string()));
        }
        match self.rest {
            [] | [b'\r' | b'\n', ..] if len > 0 => Ok(()),
            _ => Err(self.violation(name, &self.describe_next())),
        }
    }

    pub fn space(&mut self) -> Result {
        self.one_of("one space", b" ")
    }

    pub fn line_end(&mut self) -> Result {
        self.one_of("a line feed", b"\n")
    }

    pub fn end(&self) -> Result {
        match self.rest {
            [] => Ok(()),
            _ => Err(self.violation("the end of the file, after one case", &self.describe_next())),
        }
    }

    fn peek_while(&self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        &self.rest[..self.rest.iter().take_while(|byte| wanted(byte)).count()]
    }

    fn describe_next(&self) -> String {
        let name = match self.rest {
            [] => "the end of the file",
            [b'\n', ..] => "a line feed",
            [b'\r', ..] => "a carriage return",
            [b' ', ..] => "a space",
            [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "a byte order mark",
            _ => return escape::quote(self.peek_while(|byte| !b" \r\n".contains(byte))),
        };
        name.into()
    }

    fn violation(&self, expected: &str, found: &str) -> String {
        let before = &self.input[..self.input.len() - self.rest.len()];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = before.iter().rev().take_while(|&&byte| byte != b'\n').count() + 1;
        format!("{line}:{column}: expected {expected}, found {found}")
    }
}
