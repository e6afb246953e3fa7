//! One zstd frame, which states the size of its text where it can.
//!
//! Some readers need that size, and it is in the header. The library writes it only if it is told
//! beforehand. So a file that can be rewritten gets room for it, which is filled in at the end.

use std::io::{self, Write};

use zstd::Encoder;

/// The magic number, the flags and the window.
const HEADER_LEN: usize = 6;
const FLAGS: usize = 4;
/// The flags that say that a size of eight bytes follows.
const HAS_SIZE: u8 = 0xc0;

pub(super) struct ZstdEncoder {
    encoder: Encoder<'static, Vec<u8>>,
    /// The first bytes of the frame, if there is room for its size.
    header: Option<Vec<u8>>,
    text_len: u64,
}

impl ZstdEncoder {
    /// For a text that is all in one block.
    pub(super) fn with_size(level: u32, size: usize) -> io::Result<Self> {
        let mut zstd = Self::new(level)?;
        zstd.encoder.set_pledged_src_size(Some(size as u64))?;
        Ok(zstd)
    }

    /// For a longer text. Only the library can join the work of several threads into one frame.
    pub(super) fn with_threads(
        level: u32,
        threads: usize,
        can_rewrite: bool,
        to: &mut dyn Write,
    ) -> io::Result<Self> {
        let mut zstd = Self::new(level)?;
        zstd.encoder.multithread(threads as u32)?;
        if can_rewrite {
            to.write_all(&[0; size_of::<u64>()])?;
            zstd.header = Some(Vec::new());
        }
        Ok(zstd)
    }

    fn new(level: u32) -> io::Result<Self> {
        let mut encoder = Encoder::new(Vec::new(), level.cast_signed())?;
        encoder.include_checksum(true)?;
        Ok(Self { encoder, header: None, text_len: 0 })
    }

    /// Takes `text`, and returns what is ready to be written. The caller empties that.
    pub(super) fn push(&mut self, text: &[u8]) -> io::Result<&mut Vec<u8>> {
        self.encoder.write_all(text)?;
        self.text_len += text.len() as u64;
        Ok(self.ready())
    }

    /// Writes the rest of the frame, and returns the bytes that are to replace the file's first.
    pub(super) fn finish(mut self, last: &[u8], to: &mut dyn Write) -> io::Result<Vec<u8>> {
        self.encoder.write_all(last)?;
        self.encoder.do_finish()?;
        to.write_all(self.ready())?;
        let Some(mut header) = self.header else { return Ok(Vec::new()) };
        header[FLAGS] |= HAS_SIZE;
        header.extend((self.text_len + last.len() as u64).to_le_bytes());
        Ok(header)
    }

    fn ready(&mut self) -> &mut Vec<u8> {
        let ready = self.encoder.get_mut();
        if let Some(header) = &mut self.header {
            header.extend(ready.iter().take(HEADER_LEN - header.len()));
        }
        ready
    }
}
