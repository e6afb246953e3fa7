//! Shifts a text, or answers its cases.

use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use vici::caesar::{Cases, Encoding, Shift, Text, looks_double_byte};
use vici::{Compression, Input, Options};

use crate::files::inputs::{Entry, Kind};
use crate::files::job::{Job, Run, Say, Writes};
use crate::files::journal::Action;
use crate::files::request::Decoding;

/// What a number of places means.
#[derive(Clone, Copy)]
pub struct Cipher {
    pub alphabet: Alphabet,
    pub direction: Direction,
}

#[derive(Clone, Copy)]
pub enum Alphabet {
    /// The digits move too, by this many places.
    Letters {
        digits: i64,
    },
    Printable,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Encode,
    Decode,
}

impl Cipher {
    fn shift(self, places: i64) -> Shift {
        let shift = match self.alphabet {
            Alphabet::Letters { digits } => Shift::with_digits(places, digits),
            Alphabet::Printable => Shift::printable(places),
        };
        if self.direction == Direction::Decode { shift.inverse() } else { shift }
    }
}

pub struct Shifter {
    cipher: Cipher,
    /// Without it, each line has its own.
    places: Option<i64>,
    encoding: Option<Encoding>,
    decoding: Decoding,
    has_warned_of_stdin: AtomicBool,
    bytes: AtomicU64,
    cases: AtomicU64,
}

impl Shifter {
    pub fn new(
        cipher: Cipher,
        places: Option<i64>,
        encoding: Option<Encoding>,
        decoding: Decoding,
    ) -> Self {
        let (has_warned_of_stdin, bytes, cases) = Default::default();
        Self { cipher, places, encoding, decoding, has_warned_of_stdin, bytes, cases }
    }

    fn shift(
        &self,
        input: Input<'_>,
        output: impl Write + Send,
        options: &Options,
    ) -> vici::Result<()> {
        let (cipher, encoding) = (self.cipher, self.encoding.unwrap_or_default());
        let summary = match self.places {
            Some(places) => {
                Text::new(cipher.shift(places)).encoding(encoding).run(input, output, options)
            }
            None => Cases::new()
                .shift_with(move |places| cipher.shift(places))
                .encoding(encoding)
                .run(input, output, options),
        }?;
        self.bytes.fetch_add(summary.bytes, Relaxed);
        self.cases.fetch_add(summary.cases, Relaxed);
        Ok(())
    }

    /// The bytes and the cases so far.
    pub fn totals(&self) -> (u64, u64) {
        (self.bytes.load(Relaxed), self.cases.load(Relaxed))
    }

    /// What becomes of a file, however that was asked for, and the `flags` that ask for it.
    pub fn action(&self, flags: Vec<String>) -> Action {
        let raw = if self.decoding == Decoding::Raw { ", raw" } else { "" };
        let describe = |shift: Shift| {
            let shifted = b"a0!".map(|byte| shift.byte(byte));
            format!("a0! to {}, {}{raw}", shifted.escape_ascii(), self.encoding.unwrap_or_default())
        };
        let shift = self.cipher.shift(self.places.unwrap_or(0));
        Action {
            effect: describe(shift),
            inverse: describe(shift.inverse()),
            has_decode_flag: self.cipher.direction == Direction::Decode,
            flags,
        }
    }

    /// Warns of an input that is no text, and is about to be shifted as one.
    fn warn_of_content(
        &self,
        entry: &Entry,
        input: &mut Input<'_>,
        say: Say<'_>,
    ) -> vici::Result<()> {
        let warning = if entry.kind == Kind::Stdin && self.decoding == Decoding::Named {
            let format = Compression::of_content(&input.peek(1)?);
            format.filter(|_| !self.has_warned_of_stdin.swap(true, Relaxed)).map(|format| {
                format!(
                    "this looks like {format} data, and its bytes are shifted as they are; \
                     name the file instead, or pipe it through `{format} -dc`, or give --raw"
                )
            })
        } else if entry.replaced.is_some() {
            archive_kind(&input.peek(512)?).map(|kind| {
                let undo =
                    if self.cipher.direction == Direction::Encode { "with" } else { "without" };
                format!(
                    "this is a {kind} archive, and its structure will not survive the shift; \
                     to undo that, run the same command on it {undo} --decode"
                )
            })
        } else {
            None
        };
        if let Some(warning) = warning {
            say(format!("{}: warning: {warning}", entry.name()));
        }
        Ok(())
    }
}

impl Job for Shifter {
    fn writes(&self) -> Writes {
        if self.places.is_some() { Writes::AsMuch } else { Writes::Answers }
    }

    fn warn(&self, entry: &Entry, input: &mut Input<'_>, say: Say<'_>) -> vici::Result<()> {
        self.warn_of_content(entry, input, say)?;
        warn_of_encoding(self.encoding, entry, input, say)
    }

    fn run(&self, mut run: Run<'_>) -> vici::Result<()> {
        self.shift(run.input, &mut run.output, run.options)?;
        end_text(run.entry, run.output)
    }
}

/// The result of a string is printed with a newline.
pub fn end_text(entry: &Entry, output: &mut dyn Write) -> vici::Result<()> {
    let end = if matches!(entry.kind, Kind::Text(_)) { "\n" } else { "" };
    output.write_all(end.as_bytes()).map_err(vici::Error::Write)
}

/// The kind of an archive that vici does not read through.
fn archive_kind(head: &[u8]) -> Option<&'static str> {
    const MAGICS: [(&[u8], &str); 9] = [
        (b"PK\x03\x04", "zip"),
        (b"PK\x05\x06", "zip"),
        (b"PK\x07\x08", "zip"),
        (b"7z\xbc\xaf\x27\x1c", "7z"),
        (b"Rar!\x1a\x07", "rar"),
        (b"\x04\x22\x4d\x18", "lz4"),
        (b"LZIP\x01", "lzip"),
        (b"\x5d\0\0", "lzma"),
        (b"\x1f\x9d", "compress"),
    ];
    let by_magic = MAGICS.iter().find(|(magic, _)| head.starts_with(magic)).map(|&(_, kind)| kind);
    by_magic.or(head.first_chunk().is_some_and(is_tar_header).then_some("tar"))
}

/// The oldest tar has no magic number, but every kind has a checksum, in octal.
fn is_tar_header(header: &[u8; 512]) -> bool {
    let sum = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    let field = &header[148..156];
    let stored = str::from_utf8(field)
        .ok()
        .and_then(|it| u32::from_str_radix(it.trim_matches([' ', '\0']), 8).ok());
    stored == Some(sum(header) - sum(field) + sum(&[b' '; 8]))
}

/// Warns if no encoding was `given`, and the input looks as if it needs one.
pub fn warn_of_encoding(
    given: Option<Encoding>,
    entry: &Entry,
    input: &mut Input<'_>,
    say: Say<'_>,
) -> vici::Result<()> {
    if given.is_none() && !matches!(entry.kind, Kind::Text(_)) && looks_double_byte(input)? {
        say(format!(
            "{}: warning: this looks like CP949, Shift-JIS, GBK or Big5, where part of a character \
             can pass for a letter; name it with --encoding, or give --encoding bytes",
            entry.name()
        ));
    }
    Ok(())
}
