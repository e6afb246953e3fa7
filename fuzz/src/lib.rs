//! What the fuzz targets of the decoders share.

use std::io::{self, Read};

use vici::Input;

/// What vici decodes of `file` from a pipe that gives `read_size` bytes at a time, and its error. `None` if
/// it does not take the file to be compressed.
pub fn decode(file: &[u8], read_size: usize) -> Option<(Vec<u8>, Option<String>)> {
    let input = Input::from_reader(ShortReads(file, read_size)).decompress().ok()?;
    input.compression()?;
    let mut text = Vec::new();
    let error = input.into_reader().read_to_end(&mut text).err();
    Some((text, error.map(|error| error.to_string())))
}

struct ShortReads<'a>(&'a [u8], usize);

impl Read for ShortReads<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(into)
    }
}
