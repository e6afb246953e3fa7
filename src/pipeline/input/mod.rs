//! Where a job's bytes come from.

mod container;
mod decode;
mod store;
mod stream;
pub(crate) mod utf16;

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use decode::{Decoder, ParallelDecoder, SpeculationSizes};
use flate2::GzHeader;
pub use store::Store;
use store::{Backing, StoreReader};
use stream::{BoxedReader, MAX_PEEK, PipeReader, ProgressReader, from_io_error};
pub(crate) use stream::{Monitor, Stream, StreamKind};
use utf16::ByteOrder;

use super::{Compression, os};
use crate::{Error, Result};

/// Up to this size, one `read` is cheaper than a map.
const SMALL_FILE: u64 = 256 << 10;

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
    pub(super) monitor: Arc<Monitor>,
    compression: Option<Compression>,
    is_bgzf: bool,
    /// The bytes that are being decompressed, if they can be read again.
    compressed: Option<Store<'a>>,
}

pub(super) enum Access<'a> {
    Store(Store<'a>),
    Stream(Stream<'a>),
}

impl<'a> Access<'a> {
    fn stream(reader: BoxedReader<'a>, kind: StreamKind, unsplittable: &'static str) -> Self {
        Self::Stream(Stream { reader, buffered: Vec::new(), kind, unsplittable })
    }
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
        Self::classify_file(file).map_err(from_io_error)
    }

    /// The one place that decides how a file is read.
    fn classify_file(mut file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if !metadata.is_file() {
            os::enlarge_pipe(&file);
            let monitor = Arc::default();
            let pipe = PipeReader(file, Arc::clone(&monitor));
            let unsplittable = "a pipe or device can only be read from its start";
            return Ok(Self::from_pipe(pipe, monitor, unsplittable));
        }
        let start = if metadata.len() > SMALL_FILE { file.stream_position()? } else { 0 };
        let len = metadata.len().saturating_sub(start);
        if len > SMALL_FILE {
            // Whoever shares the offset finds the input consumed, as after `cat`.
            file.seek(SeekFrom::Start(start + len))?;
            let store = Store::from_file(file, start, &metadata).map_err(io::Error::other)?;
            return Ok(Self::new(Access::Store(store), Arc::default()));
        }
        let mut bytes = vec![0; len as usize + 1];
        let first_read = match file.read(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => 0,
            read => read? as u64,
        };
        bytes.truncate(first_read as usize);
        // A file in /proc or /sys has a size that means nothing, so read that to its real end.
        if first_read == 0 || first_read != len {
            (&file).take(SMALL_FILE + 1 - first_read).read_to_end(&mut bytes)?;
        }
        let was_rewritten =
            || file.metadata().is_ok_and(|now| now.modified().ok() != metadata.modified().ok());
        if (bytes.len() as u64) < len && was_rewritten() {
            return Err(io::Error::other(Error::Changed));
        }
        if bytes.len() as u64 > SMALL_FILE {
            let reader = io::Cursor::new(bytes).chain(file);
            return Ok(Self::from_pipe(reader, Arc::default(), "its size is not known"));
        }
        Ok(Self::new(Access::Store(Store::in_memory(bytes)), Arc::default()))
    }
}

impl<'a> Input<'a> {
    /// Bytes in memory. They are not copied.
    pub fn from_bytes(bytes: &'a [u8]) -> Self {
        Self::new(Access::Store(Store::in_memory(bytes)), Arc::default())
    }

    /// Any blocking reader. What each read brings is processed at once.
    ///
    /// A job that fails returns when the read in progress does.
    pub fn from_reader(reader: impl Read + Send + 'a) -> Self {
        Self::from_pipe(reader, Arc::default(), "a reader can only be read from its start")
    }

    fn from_pipe(pipe: impl Read + Send + 'a, monitor: Arc<Monitor>, reason: &'static str) -> Self {
        let reader = Box::new(ProgressReader(pipe, Arc::clone(&monitor)));
        Self::new(Access::stream(reader, StreamKind::Pipe, reason), monitor)
    }

    fn new(access: Access<'a>, monitor: Arc<Monitor>) -> Self {
        Self { access, monitor, compression: None, is_bgzf: false, compressed: None }
    }

    /// Calls `advance` with the size of each piece that the job takes in, before decompression.
    /// Only the first callback given is kept.
    #[must_use]
    pub fn on_progress(self, advance: impl Fn(u64) + Send + Sync + 'static) -> Self {
        let _ = self.monitor.on_progress.set(Box::new(advance));
        self
    }

    /// The number of bytes that a job will see, if that is known beforehand.
    pub fn size(&self) -> Option<u64> {
        self.store().map(Store::len)
    }

    pub(crate) fn store(&self) -> Option<&Store<'a>> {
        match &self.access {
            Access::Store(store) => Some(store),
            Access::Stream(_) => None,
        }
    }

    /// Up to 16 KiB of the input's start, without consuming it. A stream waits only for `least` bytes.
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn peek(&mut self, least: usize) -> Result<Vec<u8>> {
        self.peek_up_to(least, MAX_PEEK)
    }

    fn peek_up_to(&mut self, min_len: usize, max_len: usize) -> Result<Vec<u8>> {
        Ok(match &mut self.access {
            Access::Store(store) => store.read(0..max_len as u64, &mut Vec::new())?.to_vec(),
            Access::Stream(stream) => stream.peek(min_len)?.iter().take(max_len).copied().collect(),
        })
    }

    /// The decompressed bytes, if the input's [content](Compression::of_content) is compressed.
    /// On a stream this waits for the first bytes.
    ///
    /// Every member, frame or stream is read. A job fails on damage, on junk at the end, on BGZF with no
    /// end marker, on an xz check that it cannot verify, and on a zstd window or an xz dictionary of over
    /// 128 MiB. A job decodes the members, frames, blocks or streams of a file of over 256 KiB side by
    /// side. Any other input is decoded on one thread.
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
        self.compression = Some(format);
        self.is_bgzf = container::is_bgzf(&head);
        let compressed = self.store().map(Store::duplicate);
        let unsplittable = "a compressed file can only be read from its start";
        let Access::Store(Store(Backing::File(file))) = self.access else {
            let input = self.decode(unsplittable, |reader| Decoder::new(format, reader))?;
            return Ok(Self { compressed, ..input });
        };
        let store = Store(Backing::File(file));
        let monitor = Arc::clone(&self.monitor);
        let decoder = ParallelDecoder::new(format, store, monitor, SpeculationSizes::DEFAULT);
        let reader = Box::new(decoder.map_err(from_io_error)?);
        self.access = Access::stream(reader, StreamKind::ParallelDecoder, unsplittable);
        Ok(Self { compressed, ..self })
    }

    /// [`decompress`](Self::decompress), for a file of this name. The content decides the format, but a
    /// file in none is damaged if its [name](Compression::of_name) promises one.
    ///
    /// # Errors
    ///
    /// [`Error::Read`].
    pub fn decompress_named(self, name: impl AsRef<Path>) -> Result<Self> {
        let input = self.decompress()?;
        match (input.compression, Compression::of_name(name)) {
            (None, Some(format)) => {
                let cause = format!(
                    "its name promises {format} data, and it does not start like that; rename it if it is plain"
                );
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

    /// The first header of a gzip file.
    pub(super) fn gzip_header(&self) -> Result<Option<GzHeader>> {
        let file = self.compressed.as_ref().filter(|_| self.compression == Some(Compression::Gzip));
        file.map_or(Ok(None), container::gzip_header)
    }

    /// Where a zstd file has data beside its text.
    pub(super) fn skippable_frame(&self) -> Result<Option<u64>> {
        let file = self.compressed.as_ref().filter(|_| self.compression == Some(Compression::Zstd));
        file.map_or(Ok(None), container::zstd_skippable_frame)
    }

    /// A second input of the same bytes, if they can be read twice.
    pub(crate) fn reopen(&self) -> Result<Option<Self>> {
        let open = |store: &Store<'a>| Self::new(Access::Store(store.duplicate()), Arc::default());
        match &self.compressed {
            Some(store) => open(store).decompress().map(Some),
            None => Ok(self.store().map(open)),
        }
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
        let Some(order) = known.or(ByteOrder::detect(&head)) else { return Ok(self) };
        let unsplittable = "cases in UTF-16 must be converted to UTF-8 first";
        self.decode(unsplittable, |reader| order.decoder(reader))
    }

    /// The stream that a decoder makes of this input.
    fn decode<D: Read + Send + 'a>(
        self,
        unsplittable: &'static str,
        new_decoder: impl FnOnce(BoxedReader<'a>) -> io::Result<D>,
    ) -> Result<Self> {
        let kind = match &self.access {
            Access::Store(_) => StreamKind::Decoder,
            Access::Stream(stream) => stream.kind,
        };
        let Self { compression, is_bgzf, .. } = self;
        let monitor = Arc::clone(&self.monitor);
        let decoder = new_decoder(self.into_reader()).map_err(from_io_error)?;
        let access = Access::stream(Box::new(decoder), kind, unsplittable);
        Ok(Self { access, monitor, compression, is_bgzf, compressed: None })
    }

    /// The bytes that a job would see, from first to last.
    pub fn into_reader(self) -> Box<dyn Read + Send + 'a> {
        match self.access {
            Access::Store(store) => {
                let reader = StoreReader::new(Arc::new(store), 0, true);
                Box::new(ProgressReader(reader, self.monitor))
            }
            Access::Stream(stream) => {
                Box::new(io::Cursor::new(stream.buffered).chain(stream.reader))
            }
        }
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("size", &self.size()).finish_non_exhaustive()
    }
}
