//! Recognises UTF-16, and turns it into UTF-8 for the jobs that parse their input.

use std::io::{self, Read};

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
        String::from_utf16_lossy(&self.units(bytes).collect::<Vec<_>>()).into_bytes()
    }

    /// The whole code units of `bytes`.
    pub(crate) fn units(self, bytes: &[u8]) -> impl Iterator<Item = u16> {
        let pairs: &[[u8; 2]] = bytemuck::cast_slice(&bytes[..bytes.len() & !1]);
        pairs.iter().map(move |&pair| match self {
            Self::Little => u16::from_le_bytes(pair),
            Self::Big => u16::from_be_bytes(pair),
        })
    }
}

/// Reads UTF-16 as UTF-8. Half a character becomes U+FFFD.
pub(crate) struct Decoder<R> {
    reader: R,
    order: ByteOrder,
    raw: Vec<u8>,
    /// How many bytes at the start of `raw` wait for the rest of their character.
    waiting: usize,
    decoded: io::Cursor<Vec<u8>>,
}

impl<R: Read> Decoder<R> {
    pub(crate) fn new(reader: R, order: ByteOrder) -> Self {
        Self { reader, order, raw: vec![0; 128 << 10], waiting: 0, decoded: io::Cursor::default() }
    }

    /// Decodes what one read brings. False at the end.
    fn refill(&mut self) -> io::Result<bool> {
        let read = self.reader.read(&mut self.raw[self.waiting..])?;
        let len = self.waiting + read;
        let mut whole = len & !1;
        let last = self.order.units(&self.raw[whole.saturating_sub(2)..whole]).next();
        if matches!(last, Some(0xd800..0xdc00)) {
            whole -= 2;
        }

        self.decoded.set_position(0);
        let text = self.decoded.get_mut();
        text.clear();
        let units = || self.order.units(&self.raw[..whole]);
        if units().fold(0, |all, unit| all | unit) < 0x80 {
            text.extend(units().map(|unit| unit as u8));
        } else {
            for c in char::decode_utf16(units()) {
                let c = c.unwrap_or(char::REPLACEMENT_CHARACTER);
                text.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        self.raw.copy_within(whole..len, 0);
        self.waiting = len - whole;
        if read == 0 && std::mem::take(&mut self.waiting) > 0 {
            text.extend_from_slice("\u{fffd}".as_bytes());
        }
        Ok(len > 0)
    }
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let len = self.decoded.read(into)?;
            if len > 0 || into.is_empty() || !self.refill()? {
                return Ok(len);
            }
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
            Decoder::new(reader, ByteOrder::Big).read_to_string(&mut decoded).unwrap();
            assert_eq!(decoded, "a😀é\nあ\u{fffd}");
        }
    }
}
