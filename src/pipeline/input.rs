//! Where a job's bytes come from.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use super::compression::Compression;
use super::os;
use super::store::{Store, StoreReader};
use super::stream::{Counted, LOOK, Live, Reader, Stream, Watch};
use super::utf16::{self, ByteOrder};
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
}

pub(super) enum Access<'a> {
    Random(Store<'a>),
    Sequential(Stream<'a>),
}

impl Input<'static> {
    /// Opens a file, FIFO or device. A name that ends in `.gz` or `.zst` is decompressed.
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            let input = Self::from_file_at(File::open(path)?, |_| Ok(0))?;
            let Some(compression) = Compression::of(path) else { return Ok(input) };
            let watch = Arc::clone(&input.watch);
            let decoder = compression.decoder(input.into_reader())?;
            Ok(Self::stream(decoder, watch, "a compressed file can only be read from its start"))
        };
        open().map_err(Error::Read)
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
        Self::from_file_at(file, |mut file| file.stream_position()).map_err(Error::Read)
    }

    /// The one place that decides how a file is read.
    fn from_file_at(mut file: File, offset: fn(&File) -> io::Result<u64>) -> io::Result<Self> {
        const PIPE: &str = "a pipe or device can only be read from its start";
        let metadata = file.metadata()?;
        let watch = Arc::<Watch>::default();
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if !metadata.is_file() {
            os::enlarge_pipe(&file);
            let reader = Counted(Live(file, Arc::clone(&watch)), Arc::clone(&watch));
            return Ok(Self::stream(Box::new(reader), watch, PIPE));
        }
        let start = offset(&file)?;
        let len = metadata.len().saturating_sub(start);
        if len > SMALL_FILE {
            // Whoever shares the offset finds the input consumed, as after `cat`.
            file.seek(SeekFrom::Start(start + len))?;
            let store = Store::File { file, start, len, map: None };
            return Ok(Self { access: Access::Random(store), watch });
        }
        // The size of a file that the kernel makes up means nothing, so read to the real end.
        let mut bytes = Vec::with_capacity(len as usize + 1);
        (&file).take(SMALL_FILE + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > SMALL_FILE {
            let reader = Counted(io::Cursor::new(bytes).chain(file), Arc::clone(&watch));
            return Ok(Self::stream(Box::new(reader), watch, "its size is not known"));
        }
        Ok(Self { access: Access::Random(Store::Memory(Cow::Owned(bytes))), watch })
    }
}

impl<'a> Input<'a> {
    /// Bytes in memory. They are not copied.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self { access: Access::Random(Store::Memory(Cow::Borrowed(bytes))), watch: Arc::default() }
    }

    /// Any blocking reader. What each read brings is processed at once.
    ///
    /// A job that fails returns when the read in progress does.
    pub fn from_reader(reader: impl Read + Send + 'a) -> Self {
        let watch = Arc::<Watch>::default();
        let reader = Counted(reader, Arc::clone(&watch));
        Self::stream(Box::new(reader), watch, "a reader can only be read from its start")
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

    /// The start of the input. A stream waits only for `least` bytes.
    pub(crate) fn peek(&mut self, least: usize) -> Result<Vec<u8>> {
        match &mut self.access {
            Access::Random(store) => Ok(store.read(0..PEEK as u64, &mut Vec::new())?.to_vec()),
            Access::Sequential(stream) => Ok(stream.peek(least, PEEK)?.to_vec()),
        }
    }

    /// Shows `visit` the input from its start, a piece at a time, until it returns true.
    /// A stream is consumed that far, unless it is to `keep` what it showed.
    pub(crate) fn look(&mut self, keep: bool, mut visit: impl FnMut(&[u8]) -> bool) -> Result<()> {
        let store = match &mut self.access {
            Access::Random(store) => store,
            Access::Sequential(stream) => return stream.look(keep, visit),
        };
        let mut buffer = Vec::new();
        for start in (0..store.len()).step_by(LOOK) {
            if visit(store.read(start..start + LOOK as u64, &mut buffer)?) {
                break;
            }
        }
        Ok(())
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
        let head = self.peek(2)?;
        let order = known.or(ByteOrder::detect(&head));
        let Some(order) = order else { return Ok(self) };
        let watch = Arc::clone(&self.watch);
        let decoder = utf16::Decoder::new(self.into_reader(), order);
        Ok(Self::stream(
            Box::new(decoder),
            watch,
            "cases in UTF-16 must be converted to UTF-8 first",
        ))
    }

    fn stream(reader: Reader<'a>, watch: Arc<Watch>, kind: &'static str) -> Self {
        Self { access: Access::Sequential(Stream::new(reader, kind)), watch }
    }

    /// The bytes that a job would see, from first to last.
    pub fn into_reader(self) -> Box<dyn Read + Send + 'a> {
        match self.access {
            Access::Random(store) => Box::new(Counted(StoreReader::new(store), self.watch)),
            Access::Sequential(stream) => stream.into_reader(),
        }
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("size", &self.size()).finish_non_exhaustive()
    }
}
