//! The language models: what a symbol costs after the two before it.
//!
//! `scripts/build_languages.py` writes the tables, and must agree with the constants here.

use std::{fmt, str::FromStr};

use crate::Error;

/// Symbols 0 to 25 are the letters. This one is what lies on either side of a word.
pub(super) const EDGE: u8 = 26;
/// Any letter outside ASCII. No shift moves it.
pub(super) const ACCENTED: u8 = 27;
pub(super) const SYMBOLS: usize = 28;
/// A cost is the negative logarithm of a probability, in this many units a bit.
pub(super) const UNITS_PER_BIT: u32 = 8;

/// What a byte of UTF-8 or Latin-1 stands for. The later bytes of a character stand for nothing.
#[inline(always)]
pub(super) fn symbol(byte: u8) -> Option<u8> {
    const NONE: u8 = u8::MAX;
    // A table, so that the loops over a text have no branch on a letter.
    static BY_BYTE: [u8; 256] = {
        let mut table = [0; 256];
        let mut index = 0;
        while index < table.len() {
            table[index] = match index as u8 {
                letter @ (b'a'..=b'z' | b'A'..=b'Z') => letter.to_ascii_lowercase() - b'a',
                0x80..=0xbf => NONE,
                // These start most of UTF-8's punctuation, and the BOM.
                0xc2 | 0xe2 | 0xef => EDGE,
                // These start Latin letters in UTF-8, or are letters in Latin-1.
                0xc0.. => ACCENTED,
                _ => EDGE,
            };
            index += 1;
        }
        table
    };
    Some(BY_BYTE[usize::from(byte)]).filter(|&symbol| symbol != NONE)
}

/// A language that a text can be cracked in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// `en`
    English,
    /// `de`
    German,
    /// `fr`
    French,
    /// `es`
    Spanish,
}

impl Language {
    pub(super) const ALL: [Self; 4] = [Self::English, Self::German, Self::French, Self::Spanish];

    /// The ISO 639-1 code.
    pub fn code(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::German => "de",
            Self::French => "fr",
            Self::Spanish => "es",
        }
    }

    /// The cost of each trigram's last symbol.
    pub(super) fn table(self) -> &'static [u8; SYMBOLS.pow(3)] {
        match self {
            Self::English => include_bytes!("../../../data/languages/en.bin"),
            Self::German => include_bytes!("../../../data/languages/de.bin"),
            Self::French => include_bytes!("../../../data/languages/fr.bin"),
            Self::Spanish => include_bytes!("../../../data/languages/es.bin"),
        }
    }

    /// The cost of `word`, and of its end, if `key` encoded it.
    pub(super) fn cost(self, word: &[u8], key: u8) -> u32 {
        let table = self.table();
        let mut context = [usize::from(EDGE); 2];
        let mut cost = 0;
        for &symbol in word.iter().chain(&[EDGE]) {
            let [first, second] = context;
            let third = usize::from(if symbol < EDGE { (symbol + 26 - key) % 26 } else { symbol });
            cost += u32::from(table[(first * SYMBOLS + second) * SYMBOLS + third]);
            context = [second, third];
        }
        cost
    }
}

impl FromStr for Language {
    type Err = Error;

    /// Takes a [code](Self::code) or an English name, in any case.
    fn from_str(text: &str) -> Result<Self, Error> {
        let is = |name: &str| text.eq_ignore_ascii_case(name);
        let found = Self::ALL.into_iter().find(|each| is(each.code()) || is(&each.to_string()));
        found.ok_or_else(|| Error::Argument("expected en, de, fr or es".into()))
    }
}

impl fmt::Display for Language {
    /// The English name.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}
