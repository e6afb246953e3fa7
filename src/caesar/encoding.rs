//! Which bytes of a text are ASCII characters, and which only look like them.

use std::{fmt, str::FromStr};

use crate::pipeline::{Store, utf16::ByteOrder};
use crate::{Error, Input, Result};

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
    /// UTF-16 if the text starts with its BOM, and otherwise `Bytes`.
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
        f.pad(match self {
            Self::Auto => "auto",
            Self::Bytes => "bytes",
            Self::Utf16 => "utf-16",
            Self::Utf16Le => "utf-16le",
            Self::Utf16Be => "utf-16be",
            Self::Cp949 => "cp949",
            Self::ShiftJis => "shift-jis",
            Self::Gbk => "gbk",
            Self::Big5 => "big5",
        })
    }
}

impl Encoding {
    fn from_name(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "auto" => Self::Auto,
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

    /// It peeks at `input` only if a BOM decides.
    pub(super) fn layout(self, input: &mut Input<'_>) -> Result<Layout> {
        Ok(match self {
            Self::Auto => peek_bom(input)?.map_or(Layout::Bytes, Layout::Utf16),
            Self::Bytes => Layout::Bytes,
            Self::Utf16 => Layout::Utf16(peek_bom(input)?.unwrap_or(ByteOrder::Little)),
            Self::Utf16Le => Layout::Utf16(ByteOrder::Little),
            Self::Utf16Be => Layout::Utf16(ByteOrder::Big),
            Self::Cp949 | Self::Gbk | Self::Big5 => Layout::DoubleByte(Leads::HIGH),
            Self::ShiftJis => Layout::DoubleByte(Leads::SHIFT_JIS),
        })
    }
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
    fn ends_with_lead(self, bytes: &[u8]) -> bool {
        bytes.iter().rev().take_while(|&&byte| self.contains(byte)).count() % 2 == 1
    }
}

impl Layout {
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

    /// The first offset of `store`, from `offset` on, where a character starts.
    pub(super) fn next_character(self, store: &Store<'_>, offset: u64) -> Result<u64> {
        // An even size, so that a window that holds only possible leads changes nothing.
        const WINDOW: u64 = 4096;
        let is_inside = match self {
            Self::Bytes => false,
            Self::Utf16(_) => offset % 2 == 1,
            Self::DoubleByte(leads) => {
                let mut buffer = Vec::new();
                let mut end = offset;
                loop {
                    let start = end.saturating_sub(WINDOW);
                    let before = store.read(start..end, &mut buffer)?;
                    if start == 0 || !before.iter().all(|&byte| leads.contains(byte)) {
                        break leads.ends_with_lead(before);
                    }
                    end = start;
                }
            }
        };
        Ok(store.len().min(offset + u64::from(is_inside)))
    }
}

/// Whether the start of `input` looks like CP949, Shift-JIS, GBK or Big5.
///
/// A shift would damage such text unless it is given the [`Encoding`]. On a stream this waits for
/// the first read, and consumes nothing.
///
/// # Errors
///
/// If the input cannot be read.
pub fn looks_double_byte(input: &mut Input<'_>) -> Result<bool> {
    let head = input.peek(1)?;
    let is_utf8 = str::from_utf8(&head).err().is_none_or(|error| error.error_len().is_none());
    let is_text = !head.contains(&0) && ByteOrder::from_bom(&head).is_none();
    Ok(!is_utf8 && is_text && (pairs_up(Leads::HIGH, &head) || pairs_up(Leads::SHIFT_JIS, &head)))
}

/// Accents in Latin-1 also make pairs, but they stand alone, end words, and are followed by ASCII.
fn pairs_up(leads: Leads, mut text: &[u8]) -> bool {
    let [mut pairs, mut broken, mut joined, mut unlike_latin] = [0; 4];
    let mut after_pair = false;
    while let [lead, trail, ..] = *text {
        let is_pair = leads.contains(lead) && matches!(trail, 0x40..=0x7e | 0x80..=0xfe);
        pairs += usize::from(is_pair);
        broken += usize::from(leads.contains(lead) && !is_pair);
        joined += usize::from(is_pair && after_pair);
        unlike_latin += usize::from(is_pair && (lead < 0xc0 || trail >= 0x80));
        after_pair = is_pair;
        text = &text[1 + usize::from(is_pair)..];
    }
    pairs > 0 && broken * 50 <= pairs && joined * 4 >= pairs && unlike_latin * 3 >= pairs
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

    #[test]
    fn double_byte_text_is_told_from_single_byte_text() {
        let looks = |bytes: &[u8]| looks_double_byte(&mut Input::from_bytes(bytes)).unwrap();
        assert!(looks(b"Hello \x83\x65\x83\x58\x83\x67\n"), "Shift-JIS");
        assert!(looks(b"\x8c\x63\xb9\xe6\xb0\xa2\xc7\xcf abc"), "CP949");
        assert!(looks(b"\xb3\x5c\xa5\x5c\xbb\x5c\xa4\x40"), "Big5");
        assert!(!looks(b"plain"));
        assert!(!looks("日本語のテキスト".as_bytes()));
        assert!(!looks(&"日本語".as_bytes()[..8]), "UTF-8 cut inside a character");
        assert!(!looks(b"\xe9l\xe9ment pr\xe9f\xe9r\xe9e"), "French in Latin-1");
        assert!(!looks(b"Gr\xf6\xdfe f\xfcr Gr\xfc\xdfe"), "German in Latin-1");
        assert!(!looks(b"it\x92s \x93quoted\x94 text"), "CP1252");
    }
}
