//! The compressed formats, and how each is recognised.

use std::ops::RangeInclusive;
use std::path::Path;
use std::{fmt, io};

use super::bzip2_format::{Mark, marks};

/// A compressed format.
///
/// ```
/// use vici::Compression;
///
/// assert_eq!(Compression::of_name("log.gz"), Some(Compression::Gzip));
/// assert_eq!(Compression::of_content(b"BZh is how a bzip2 file starts"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// `.gz`
    Gzip,
    /// `.zst`. It needs the `zstd` feature.
    Zstd,
    /// `.xz`. It needs the `xz` feature.
    Xz,
    /// `.bz2`
    Bzip2,
}

/// The values that each of a file's first bytes may have.
type Magic = &'static [RangeInclusive<u8>];

const fn eq(byte: u8) -> RangeInclusive<u8> {
    byte..=byte
}

#[rustfmt::skip]
const MAGICS: [(Compression, Magic); 6] = [
    // The method, then the flags, of which three are reserved.
    (Compression::Gzip, &[eq(0x1f), eq(0x8b), eq(8), 0..=0x1f]),
    (Compression::Zstd, &[eq(0x28), eq(0xb5), eq(0x2f), eq(0xfd)]),
    // A skippable frame, as pzstd writes first, with a length of under 16 MiB.
    (Compression::Zstd, &[0x50..=0x5f, eq(0x2a), eq(0x4d), eq(0x18), 0..=255, 0..=255, 0..=255, eq(0)]),
    (Compression::Xz, &[eq(0xfd), eq(b'7'), eq(b'z'), eq(b'X'), eq(b'Z'), eq(0), eq(0)]),
    // The level, then the start of a block's mark or of the end's.
    (Compression::Bzip2, &[eq(b'B'), eq(b'Z'), eq(b'h'), b'1'..=b'9', eq(b'1'), eq(b'A'), eq(b'Y')]),
    (Compression::Bzip2, &[eq(b'B'), eq(b'Z'), eq(b'h'), b'1'..=b'9', eq(0x17), eq(0x72), eq(0x45)]),
];

impl Compression {
    /// Two of the magic numbers can be typed. A real file has a control byte within this many too.
    pub(super) const HEAD: usize = 64;

    /// The format that a name's extension stands for, in any case: the usual [one](Self::extension),
    /// the name of the format's command, or for gzip `bgz` and `bgzf`.
    pub fn of_name(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_ascii_lowercase().to_str()? {
            "gz" | "gzip" | "bgz" | "bgzf" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            "xz" => Some(Self::Xz),
            "bz2" | "bzip2" => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// The format of a file that starts with `head`, of which 64 bytes are enough. Text that only
    /// begins like a magic number has none.
    pub fn of_content(head: &[u8]) -> Option<Self> {
        let is_binary = |byte: &u8| matches!(byte, ..b'\t' | 0x0e..=0x19 | 0x1c..=0x1f);
        let (format, _) = MAGICS
            .iter()
            .find(|(_, magic)| head.len() >= magic.len() && matches_prefix(magic, head))?;
        head.iter().take(Self::HEAD).any(is_binary).then_some(*format)
    }

    /// Whether more bytes after `head` could still make it compressed.
    pub(super) fn is_undecided(head: &[u8]) -> bool {
        let could_be = MAGICS.iter().any(|(_, magic)| matches_prefix(magic, head));
        could_be && head.len() < Self::HEAD && Self::of_content(head).is_none()
    }

    /// Whether a member, frame or stream of this format may begin with `byte`.
    pub(super) fn may_start(self, byte: u8) -> bool {
        MAGICS.iter().any(|(format, magic)| *format == self && matches_prefix(magic, &[byte]))
    }

    /// The first offset in `bytes` that has the format's usual magic number, or a bzip2 block's mark.
    pub(super) fn find_magic(self, bytes: &[u8]) -> Option<usize> {
        if self == Self::Bzip2 {
            let (bit, _) = marks(bytes, 0).find(|&(_, mark)| mark == Mark::Block)?;
            return Some(bit / 8);
        }
        let (_, magic) = MAGICS.iter().find(|(format, _)| *format == self)?;
        let fixed: [u8; 3] = std::array::from_fn(|index| *magic[index].start());
        memchr::memmem::find_iter(bytes, &fixed)
            .find(|&start| matches_prefix(magic, &bytes[start..]))
    }

    /// `gz`, `zst`, `xz` or `bz2`.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Gzip => "gz",
            Self::Zstd => "zst",
            Self::Xz => "xz",
            Self::Bzip2 => "bz2",
        }
    }

    /// The levels that an [`Output`](crate::Output) takes, from the fastest to the smallest.
    pub fn levels(self) -> RangeInclusive<u32> {
        match self {
            Self::Gzip | Self::Xz => 0..=9,
            Self::Zstd => 1..=19,
            Self::Bzip2 => 1..=9,
        }
    }

    /// The level of the format's own command.
    pub(super) fn default_level(self) -> u32 {
        match self {
            Self::Gzip | Self::Xz => 6,
            Self::Zstd => 3,
            Self::Bzip2 => 9,
        }
    }

    /// The error for a format whose feature is off.
    pub(super) fn unsupported(self) -> io::Error {
        let message = format!("this build of vici lacks the {self} feature");
        io::Error::new(io::ErrorKind::Unsupported, message)
    }
}

/// Whether `head` agrees with `magic` as far as both go.
fn matches_prefix(magic: Magic, head: &[u8]) -> bool {
    magic.iter().zip(head).all(|(allowed, byte)| allowed.contains(byte))
}

impl fmt::Display for Compression {
    /// The name of the format's own command: `gzip`, `zstd`, `xz` or `bzip2`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
        })
    }
}
