//! Where a job's bytes come from.

mod decode;
mod map;
mod store;
mod stream;
pub(crate) mod utf16;

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use decode::{Decoder, Parallel};
#[cfg(unix)]
pub use map::recover_from_bus_error;
pub use store::Store;
use store::StoreReader;
pub(crate) use stream::Seen;
use stream::{Counted, LOOK, Live, Reader, read_error};
pub(super) use stream::{Flow, Stream, Watch};
use utf16::ByteOrder;

use super::{Compression, os, pool};
use crate::{Error, Result};

/// Up to this size, one `read` is cheaper than a map.
const SMALL_FILE: u64 = 256 << 10;
/// The most that [`Input::peek`] shows.
const PEEK: usize = 16 << 10;

/// The input of a job: a file, standard input, any reader, or bytes in memory.
///
/// ```
/// use vici::{Input, Options, conquest::Batch};
///
/// let file = Input::open("data/conquest/batch.in")?;
/// let reader = Input::from_reader(std::fs::File::open("data/conquest/batch.in")?);
/// let decide = |input| Batch::new().run(input, std::io::sink(), &Options::new());
/// assert_eq!(decide(file)?, decide(reader)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Input<'a> {
    pub(super) access: Access<'a>,
    pub(super) watch: Arc<Watch>,
    compression: Option<Compression>,
    is_bgzf: bool,
}

pub(super) enum Access<'a> {
    Random(Store<'a>),
    Sequential(Stream<'a>),
}

impl Input<'static> {
    /// Opens a file, FIFO or device, and [decompresses](Self::decompress_named) it if it needs that.
    /// [`from_file`](Self::from_file) takes the bytes as they are.
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = File::open(&path).map_err(Error::Read)?;
        Self::from_file(file)?.decompress_named(path)
    }

    /// Standard input, from its current offset. It bypasses the buffer of [`std::io::Stdin`].
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn stdin() -> Result<Self> {
        Self::from_file(os::duplicate(&io::stdin()).map_err(Error::Read)?)
    }

    /// An open file, pipe or device, from its current offset to its end.
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn from_file(file: File) -> Result<Self> {
        Self::sort_file(file).map_err(read_error)
    }

    /// The one place that decides how a file is read.
    fn sort_file(mut file: File) -> io::Result<Self> {
        const PIPE: &str = "a pipe or device can only be read from its start";
        let metadata = file.metadata()?;
        let watch = Arc::<Watch>::default();
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if !metadata.is_file() {
            os::enlarge_pipe(&file);
            let reader = Counted(Live(file, Arc::clone(&watch)), Arc::clone(&watch));
            return Ok(Self::stream(Box::new(reader), watch, PIPE, Flow::Live));
        }
        let start = if metadata.len() > SMALL_FILE { file.stream_position()? } else { 0 };
        let len = metadata.len().saturating_sub(start);
        if len > SMALL_FILE {
            // Whoever shares the offset finds the input consumed, as after `cat`.
            file.seek(SeekFrom::Start(start + len))?;
            let store = Store::of_file(file, start, &metadata).map_err(io::Error::other)?;
            return Ok(Self::new(Access::Random(store), watch));
        }
        let mut bytes = vec![0; len as usize + 1];
        let first = match file.read(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            read => read?,
        };
        bytes.truncate(first);
        // The size of a file that the kernel makes up means nothing, so read that to its real end.
        if first == 0 || first as u64 != len {
            (&file).take(SMALL_FILE + 1 - first as u64).read_to_end(&mut bytes)?;
        }
        let was_rewritten =
            || file.metadata().is_ok_and(|now| now.modified().ok() != metadata.modified().ok());
        if (bytes.len() as u64) < len && was_rewritten() {
            return Err(io::Error::other(Error::Changed));
        }
        if bytes.len() as u64 > SMALL_FILE {
            let reader = Counted(io::Cursor::new(bytes).chain(file), Arc::clone(&watch));
            return Ok(Self::stream(Box::new(reader), watch, "its size is not known", Flow::Live));
        }
        Ok(Self::new(Access::Random(Store::in_memory(bytes)), watch))
    }
}

impl<'a> Input<'a> {
    /// Bytes in memory. They are not copied.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self::new(Access::Random(Store::in_memory(bytes)), Arc::default())
    }

    /// Any blocking reader. What each read brings is processed at once.
    ///
    /// A job that fails returns when the read in progress does.
    pub fn from_reader(reader: impl Read + Send + 'a) -> Self {
        let watch = Arc::<Watch>::default();
        let reader = Counted(reader, Arc::clone(&watch));
        Self::stream(
            Box::new(reader),
            watch,
            "a reader can only be read from its start",
            Flow::Live,
        )
    }

    /// Calls `advance` with the size of each piece that the job takes in, before decompression.
    /// Only the first callback given is kept.
    #[must_use]
    pub fn on_progress(self, advance: impl Fn(u64) + Send + Sync + 'static) -> Self {
        let _ = self.watch.progress.set(Box::new(advance));
        self
    }

    /// The number of bytes that a job will see, if that is known beforehand.
    pub fn size(&self) -> Option<u64> {
        self.store().map(Store::len)
    }

    pub(crate) fn store(&self) -> Option<&Store<'a>> {
        match &self.access {
            Access::Random(store) => Some(store),
            Access::Sequential(_) => None,
        }
    }

    /// Up to 16 KiB of the input's start, without consuming it. A stream waits only for `least` bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn peek(&mut self, least: usize) -> Result<Vec<u8>> {
        self.peek_up_to(least, PEEK)
    }

    fn peek_up_to(&mut self, least: usize, most: usize) -> Result<Vec<u8>> {
        match &mut self.access {
            Access::Random(store) => Ok(store.read(0..most as u64, &mut Vec::new())?.to_vec()),
            Access::Sequential(stream) => {
                Ok(stream.peek(least, PEEK)?.iter().take(most).copied().collect())
            }
        }
    }

    /// The decompressed bytes, if the input's [content](Compression::of_content) is compressed.
    /// On a stream this waits for the first bytes.
    ///
    /// Every member, frame or stream is read. A job fails on damage, on junk at the end, and on a zstd
    /// window or an xz dictionary of over 128 MiB. A job decodes the members, frames, blocks or streams
    /// of a file of over 256 KiB side by side. Any other input is decoded on one thread.
    ///
    /// ```
    /// let input = vici::Input::from_bytes(b"plain").decompress()?;
    /// assert_eq!(input.compression(), None);
    /// # Ok::<(), vici::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn decompress(mut self) -> Result<Self> {
        let mut head = Vec::new();
        // A live stream must not wait for bytes that cannot make it compressed.
        while Compression::is_undecided(&head) {
            let known = head.len();
            head = self.peek_up_to(known + 1, Compression::HEAD)?;
            if head.len() == known {
                break;
            }
        }
        let Some(format) = Compression::of_content(&head) else { return Ok(self) };
        // A gzip header with an extra field, which starts with the member's size.
        let is_bgzf =
            matches!(head[..], [0x1f, 0x8b, 8, 4, _, _, _, _, _, _, _, _, b'B', b'C', ..]);
        let decoded = self.decode(format)?;
        Ok(Self { compression: Some(format), is_bgzf, ..decoded })
    }

    fn decode(mut self, format: Compression) -> Result<Self> {
        let kind = "a compressed file can only be read from its start";
        if let Access::Random(store) = self.access {
            match store.into_file() {
                Ok(file) => {
                    let reader = Parallel::new(format, file, Arc::clone(&self.watch));
                    let reader = Box::new(reader.map_err(read_error)?);
                    return Ok(Self::stream(reader, self.watch, kind, Flow::Parts));
                }
                Err(memory) => self.access = Access::Random(memory),
            }
        }
        self.through(kind, |reader| Ok(Box::new(Decoder::new(format, reader)?)))
    }

    /// [`decompress`](Self::decompress), for a file of this name. The content decides the format, but a
    /// `.gz` or `.zst` file that is in none is taken to be damaged.
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn decompress_named(self, name: impl AsRef<Path>) -> Result<Self> {
        let input = self.decompress()?;
        match (input.compression, Compression::of_name(name)) {
            // The first release wrote plain text under the other formats' names.
            (None, Some(format @ (Compression::Gzip | Compression::Zstd))) => {
                let cause = format!("it is named as a {format} file, and does not start like one");
                Err(Error::Read(io::Error::new(io::ErrorKind::InvalidData, cause)))
            }
            _ => Ok(input),
        }
    }

    /// The format that the input is being decompressed from.
    pub fn compression(&self) -> Option<Compression> {
        self.compression
    }

    /// Whether that is BGZF, the gzip of small members that `bgzip` writes and `tabix` indexes.
    /// [`Output::bgzf`](crate::Output::bgzf) writes it. On a stream, it goes by the bytes that had come
    /// when the format was recognised.
    pub fn is_bgzf(&self) -> bool {
        self.is_bgzf
    }

    /// Shows `visit` the input from its start, a piece at a time, until it breaks.
    pub(crate) fn look(
        &mut self,
        seen: Seen,
        mut visit: impl FnMut(&[u8]) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let store = match &mut self.access {
            Access::Random(store) => store,
            Access::Sequential(stream) if stream.flow == Flow::Parts => {
                let mut result = Ok(());
                pool::with_pool(&mut || result = stream.look(seen, &mut visit));
                return result;
            }
            Access::Sequential(stream) => return stream.look(seen, visit),
        };
        let mut buffer = Vec::new();
        for start in (0..store.len()).step_by(LOOK) {
            if visit(store.read(start..start + LOOK as u64, &mut buffer)?).is_break() {
                break;
            }
        }
        store.check_unchanged()
    }

    /// The same text in UTF-8, if it starts with a UTF-16 BOM or an ASCII character in UTF-16.
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn decode_utf16(self) -> Result<Self> {
        self.decode_utf16_as(None)
    }

    /// The same text in UTF-8, if it is in UTF-16: as `known` says, or else as its start shows.
    pub(crate) fn decode_utf16_as(mut self, known: Option<ByteOrder>) -> Result<Self> {
        let head = self.peek_up_to(2, 2)?;
        let order = known.or(ByteOrder::detect(&head));
        let Some(order) = order else { return Ok(self) };
        let kind = "cases in UTF-16 must be converted to UTF-8 first";
        self.through(kind, |reader| Ok(Box::new(order.decoder(reader)?)))
    }

    /// The stream that a decoder makes of this input. `kind` says why that has no shards.
    fn through(
        self,
        kind: &'static str,
        decoder: impl FnOnce(Reader<'a>) -> io::Result<Reader<'a>>,
    ) -> Result<Self> {
        let flow = match &self.access {
            Access::Random(_) => Flow::Stored,
            Access::Sequential(stream) => stream.flow,
        };
        let Self { compression, is_bgzf, .. } = self;
        let watch = Arc::clone(&self.watch);
        let reader = decoder(self.into_reader()).map_err(read_error)?;
        Ok(Self { compression, is_bgzf, ..Self::stream(reader, watch, kind, flow) })
    }

    fn stream(reader: Reader<'a>, watch: Arc<Watch>, kind: &'static str, flow: Flow) -> Self {
        Self::new(Access::Sequential(Stream::new(reader, kind, flow)), watch)
    }

    fn new(access: Access<'a>, watch: Arc<Watch>) -> Self {
        Self { access, watch, compression: None, is_bgzf: false }
    }

    /// The bytes that a job would see, from first to last.
    pub fn into_reader(self) -> Box<dyn Read + Send + 'a> {
        match self.access {
            Access::Random(store) => {
                Box::new(Counted(StoreReader::new(Arc::new(store), 0), self.watch))
            }
            Access::Sequential(stream) => stream.into_reader(),
        }
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("size", &self.size()).finish_non_exhaustive()
    }
}
