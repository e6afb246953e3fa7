//! Which bytes of a text are ASCII characters, and which only look like them.

use std::{fmt, str::FromStr};

use super::utf8::is_continuation;
use crate::pipeline::{Store, utf16::ByteOrder};
use crate::{Error, Input, Result};

/// Input with a NUL in this many first bytes is not text, as for git and ripgrep.
const TEXT_HEAD: u64 = 8 << 10;

/// The encoding of a text. A shift moves ASCII characters only, and never changes the encoding.
///
/// ```
/// use vici::caesar::Encoding;
///
/// assert_eq!("Shift_JIS".parse::<Encoding>()?, Encoding::ShiftJis);
/// # Ok::<(), vici::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// UTF-16 if the text starts with its BOM, and otherwise `Bytes`. A job fails if the input
    /// [is binary](is_binary), or if it looks like double-byte text that the shift would garble.
    #[default]
    Auto,
    /// Every byte stands alone, as for `tr`. This is right for ASCII, UTF-8 and Latin-1.
    Bytes,
    /// UTF-16, low byte first, with or without a BOM.
    Utf16Le,
    /// UTF-16, high byte first, with or without a BOM.
    Utf16Be,
    /// Korean CP949, which includes EUC-KR.
    Cp949,
    /// Japanese Shift-JIS, or CP932.
    ShiftJis,
    /// Simplified Chinese GBK, or GB 18030.
    Gbk,
    /// Traditional Chinese Big5, or CP950.
    Big5,
    /// UTF-16 in the order of its BOM, and low byte first if it has none.
    Utf16,
    /// Any input, text or not. It is read as for `Auto`, and never refused.
    Binary,
}

impl FromStr for Encoding {
    type Err = Error;

    /// Takes a name, a common alias, or a label of the WHATWG Encoding Standard, in any case.
    fn from_str(name: &str) -> Result<Self> {
        let by_label = || Self::from_label(name).or(Self::from_label(&name.replace('_', "-")));
        Self::from_name(name).or_else(by_label).ok_or_else(|| {
            let names =
                "auto, bytes, utf-8, latin-1, utf-16le, utf-16be, cp949, shift-jis, gbk, big5";
            Error::Argument(format!("expected {names}, or another standard label but ISO-2022's"))
        })
    }
}

impl fmt::Display for Encoding {
    /// A name that parses back.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Encoding {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Bytes => "bytes",
            Self::Utf16 => "utf-16",
            Self::Utf16Le => "utf-16le",
            Self::Utf16Be => "utf-16be",
            Self::Cp949 => "cp949",
            Self::ShiftJis => "shift-jis",
            Self::Gbk => "gbk",
            Self::Big5 => "big5",
            Self::Binary => "binary",
        }
    }

    fn from_name(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "auto" => Self::Auto,
            "binary" => Self::Binary,
            "bytes" | "utf8" => Self::Bytes,
            "ascii" | "latin1" | "iso88591" | "cp1252" | "windows1252" => Self::Bytes,
            "utf16" => Self::Utf16,
            "utf16le" => Self::Utf16Le,
            "utf16be" => Self::Utf16Be,
            "cp949" | "uhc" | "euckr" => Self::Cp949,
            "shiftjis" | "sjis" | "cp932" => Self::ShiftJis,
            "gbk" | "cp936" | "gb2312" | "gb18030" => Self::Gbk,
            "big5" | "cp950" => Self::Big5,
            _ => return None,
        })
    }

    fn from_label(label: &str) -> Option<Self> {
        let standard = encoding_rs::Encoding::for_label(label.as_bytes())?;
        match standard.name() {
            // The standard also gives this name to labels with no byte order, such as `ucs-2`.
            "UTF-16LE" => Some(Self::Utf16),
            // As in UTF-8, no byte of another character is ASCII.
            "EUC-JP" => Some(Self::Bytes),
            _ if standard.is_single_byte() => Some(Self::Bytes),
            name => Self::from_name(name),
        }
    }

    /// The lead bytes, if it is a double-byte encoding.
    pub(super) fn leads(self) -> Option<Leads> {
        match self {
            Self::Cp949 | Self::Gbk | Self::Big5 => Some(Leads::HIGH),
            Self::ShiftJis => Some(Leads::SHIFT_JIS),
            _ => None,
        }
    }

    /// It peeks at `input` only if a BOM decides.
    pub(super) fn layout(self, input: &mut Input<'_>) -> Result<Layout> {
        Ok(match self {
            Self::Auto | Self::Binary => peek_bom(input)?.map_or(Layout::Bytes, Layout::Utf16),
            Self::Utf16 => Layout::Utf16(peek_bom(input)?.unwrap_or(ByteOrder::Little)),
            Self::Utf16Le => Layout::Utf16(ByteOrder::Little),
            Self::Utf16Be => Layout::Utf16(ByteOrder::Big),
            _ => self.leads().map_or(Layout::Bytes, Layout::DoubleByte),
        })
    }
}

/// Whether `input` is not text: it has a NUL in its first 8 KiB. After a UTF-16 BOM, a NUL is two bytes.
///
/// It consumes nothing. Of a pipe it sees only what has come, and a job checks the rest as it comes.
///
/// ```
/// use vici::{Input, caesar::is_binary};
///
/// assert!(is_binary(&mut Input::from_bytes(b"a\0b\0"))?);
/// assert!(!is_binary(&mut Input::from_bytes(b"\xff\xfea\0b\0"))?);
/// # Ok::<(), vici::Error>(())
/// ```
///
/// # Errors
///
/// If the input cannot be read.
pub fn is_binary(input: &mut Input<'_>) -> Result<bool> {
    let layout = Encoding::Auto.layout(input)?;
    Ok(layout.check_text(0, &input.peek(1)?).is_err())
}

fn peek_bom(input: &mut Input<'_>) -> Result<Option<ByteOrder>> {
    // A live stream must not wait for a second byte that cannot make a BOM.
    let mut head = input.peek(1)?;
    if let [0xfe | 0xff] = head[..] {
        head = input.peek(2)?;
    }
    Ok(ByteOrder::from_bom(&head))
}

/// All that a shift needs to know of an encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Bytes,
    Utf16(ByteOrder),
    /// A lead byte and whatever byte follows it are one character.
    DoubleByte(Leads),
}

/// The two inclusive ranges of lead bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Leads(pub(super) [(u8, u8); 2]);

impl Leads {
    const HIGH: Self = Self([(0x81, 0x9f), (0xa0, 0xfe)]);
    /// The bytes in the gap are half-width katakana.
    const SHIFT_JIS: Self = Self([(0x81, 0x9f), (0xe0, 0xfc)]);

    fn contains(self, byte: u8) -> bool {
        self.0.iter().any(|&(first, last)| (first..=last).contains(&byte))
    }

    /// Whether the last of `bytes`, which begin with a character, is a lead without its partner.
    ///
    /// Any other byte ends a character, so the bytes after the last such one pair up.
    pub(super) fn ends_with_lead(self, bytes: &[u8]) -> bool {
        bytes.iter().rev().take_while(|&&byte| self.contains(byte)).count() % 2 == 1
    }
}

impl Layout {
    /// Fails if `text`, which lies at `offset`, shows that the input [is binary](is_binary).
    pub(super) fn check_text(self, offset: u64, text: &[u8]) -> Result<()> {
        let head = &text[..text.len().min(TEXT_HEAD.saturating_sub(offset) as usize)];
        let nul = match self {
            Self::Utf16(_) => head.chunks(2).position(|unit| unit == [0, 0]).map(|unit| 2 * unit),
            _ => memchr::memchr(0, head),
        };
        nul.map_or(Ok(()), |nul| Err(Error::NotText { offset: offset + nul as u64 }))
    }

    /// The length of the first character of `text`, and where in it an ASCII value may be.
    #[inline]
    pub(super) fn first_character(self, text: &[u8]) -> (usize, Option<usize>) {
        match (self, text) {
            (Self::Utf16(ByteOrder::Little), [_, 0, ..]) => (2, Some(0)),
            (Self::Utf16(ByteOrder::Big), [0, _, ..]) => (2, Some(1)),
            (Self::Utf16(_), _) => (text.len().min(2), None),
            (Self::DoubleByte(leads), [lead, _, ..]) if leads.contains(*lead) => (2, None),
            _ => (1, Some(0)),
        }
    }

    /// The length of the whole characters in `text`, which starts with one.
    pub(super) fn whole_len(self, text: &[u8]) -> usize {
        match self {
            Self::Bytes => text.len(),
            Self::Utf16(_) => text.len() & !1,
            Self::DoubleByte(leads) => text.len() - usize::from(leads.ends_with_lead(text)),
        }
    }

    /// The first offset of `store`, from `offset` on, where a character starts. Bytes may be UTF-8.
    pub(super) fn next_character(self, store: &Store<'_>, offset: u64) -> Result<u64> {
        // An even size, so that a window that holds only possible leads changes nothing.
        const WINDOW: u64 = 4096;
        let mut buffer = Vec::new();
        let rest_len = match self {
            Self::Bytes if offset == 0 => 0,
            Self::Bytes => {
                let next = store.read(offset..offset + 3, &mut buffer)?;
                next.iter().take_while(|&&byte| is_continuation(byte)).count() as u64
            }
            Self::Utf16(_) => offset % 2,
            Self::DoubleByte(leads) => {
                let mut end = offset;
                loop {
                    let start = end.saturating_sub(WINDOW);
                    let before = store.read(start..end, &mut buffer)?;
                    if start == 0 || !before.iter().all(|&byte| leads.contains(byte)) {
                        break leads.ends_with_lead(before).into();
                    }
                    end = start;
                }
            }
        };
        Ok(store.len().min(offset + rest_len))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standard_labels_are_known_and_each_name_parses_back() {
        for (label, encoding) in [
            ("US-ASCII", Encoding::Bytes),
            ("windows-1251", Encoding::Bytes),
            ("koi8_r", Encoding::Bytes),
            ("euc-jp", Encoding::Bytes),
            ("utf-16", Encoding::Utf16),
            ("ucs-2", Encoding::Utf16),
            ("UTF_16LE", Encoding::Utf16Le),
            ("unicodeFFFE", Encoding::Utf16Be),
            ("windows-31j", Encoding::ShiftJis),
            ("windows-949", Encoding::Cp949),
            ("x-gbk", Encoding::Gbk),
            ("big5-hkscs", Encoding::Big5),
        ] {
            assert_eq!(label.parse::<Encoding>().unwrap(), encoding, "{label}");
            assert_eq!(encoding.to_string().parse::<Encoding>().unwrap(), encoding);
        }
        // Their characters are made of ASCII letters.
        for label in ["iso-2022-jp", "hz-gb-2312", "utf-7", "utf-32"] {
            assert!(label.parse::<Encoding>().is_err(), "{label}");
        }
    }
}
