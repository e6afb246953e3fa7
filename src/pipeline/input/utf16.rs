//! Recognises UTF-16, and turns it into UTF-8 for the jobs that parse their input.

use std::io::{self, BufReader, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The order of the two bytes in a UTF-16 code unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub(crate) fn from_bom(head: &[u8]) -> Option<Self> {
        match head {
            [0xff, 0xfe, ..] => Some(Self::Little),
            [0xfe, 0xff, ..] => Some(Self::Big),
            _ => None,
        }
    }

    /// The order of a text that starts with a BOM, or else with an ASCII character.
    pub(super) fn detect(head: &[u8]) -> Option<Self> {
        match head {
            [1..0x80, 0, ..] => Some(Self::Little),
            [0, 1..0x80, ..] => Some(Self::Big),
            _ => Self::from_bom(head),
        }
    }

    /// `bytes` in UTF-8.
    pub(crate) fn decode(self, bytes: &[u8]) -> Vec<u8> {
        self.encoding().decode_without_bom_handling(bytes).0.into_owned().into_bytes()
    }

    /// Reads `reader` as UTF-8. Half a character becomes U+FFFD.
    pub(super) fn decoder(self, reader: impl Read) -> io::Result<impl Read> {
        let buffer = vec![0; 256 << 10];
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding()))
            .build_with_buffer(reader, buffer)?;
        // A read of less than a character would lose the end of a final U+FFFD. Longer ones bypass this.
        Ok(BufReader::with_capacity(4, decoder))
    }

    fn encoding(self) -> &'static Encoding {
        match self {
            Self::Little => encoding_rs::UTF_16LE,
            Self::Big => encoding_rs::UTF_16BE,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_survive_a_read_that_ends_inside_them() {
        let text = "a😀é\nあ";
        let mut bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        bytes.push(0);
        for split in 0..bytes.len() {
            let mut decoded = String::new();
            let reader = bytes[..split].chain(&bytes[split..]);
            ByteOrder::Big.decoder(reader).unwrap().read_to_string(&mut decoded).unwrap();
            assert_eq!(decoded, "a😀é\nあ\u{fffd}");
        }
        let mut decoder = ByteOrder::Big.decoder(&bytes[..]).unwrap();
        let mut decoded = Vec::new();
        while decoder.by_ref().take(1).read_to_end(&mut decoded).unwrap() > 0 {}
        assert_eq!(decoded, "a😀é\nあ\u{fffd}".as_bytes());
    }
}
