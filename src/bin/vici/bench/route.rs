//! The ways that bytes take into and out of a process, and the usual tools for each.

use std::path::Path;
use std::{env, fmt};

use vici::Compression::{self, Bzip2, Gzip, Xz, Zstd};
use vici::suite::JobKind;

/// Where a process reads and writes. Unless its route says otherwise, it reads a plain file and
/// writes to the null device.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    ToNull,
    ToFile,
    InPlace,
    FromPipe,
    ToPipe,
    /// To a new file in this format.
    Compress(Compression),
    Decompress(Compression),
}

impl Route {
    /// Those of the formats that this build has.
    pub fn all() -> Vec<Self> {
        let formats = [
            (Gzip, true),
            (Zstd, cfg!(feature = "zstd")),
            (Xz, cfg!(feature = "xz")),
            (Bzip2, true),
        ];
        let mut all = vec![Self::ToNull, Self::ToFile, Self::InPlace, Self::FromPipe, Self::ToPipe];
        for (format, _) in formats.into_iter().filter(|&(_, is_built)| is_built) {
            all.extend([Self::Compress(format), Self::Decompress(format)]);
        }
        all
    }

    /// The tools beside the other routes copy their input, which is like no job but a shift.
    pub fn suits(self, job: JobKind) -> bool {
        job == JobKind::Caesar || matches!(self, Self::ToNull | Self::FromPipe)
    }

    /// Whether a program that knows only stdin and stdout can take it.
    pub fn takes_programs(self) -> bool {
        matches!(self, Self::ToNull | Self::ToFile | Self::FromPipe | Self::ToPipe)
    }

    /// Whether its tools are given the input and the output by name, and not as stdin and stdout.
    pub fn tools_take_paths(self) -> bool {
        self == Self::ToFile
    }

    pub fn writes_file(self) -> bool {
        matches!(self, Self::ToFile | Self::InPlace | Self::Compress(_))
    }

    /// Past this size, a format's slowest tool would take longer than all the rest of a run.
    pub fn default_max_size(self) -> usize {
        match self {
            Self::Compress(Gzip | Zstd) | Self::Decompress(Gzip | Zstd) => 32_000_000,
            Self::Compress(_) | Self::Decompress(_) => 4_000_000,
            _ => usize::MAX,
        }
    }

    /// The command lines of the installed tools, at their default levels. The format's own is first.
    pub fn tools(self, job: JobKind) -> Vec<&'static str> {
        let lines: &[&str] = match self {
            _ if job != JobKind::Caesar => &["wc -l"],
            Self::ToNull | Self::FromPipe | Self::ToPipe => &["cat"],
            Self::ToFile => &["cp"],
            Self::InPlace => &["dd bs=1024k conv=fsync"],
            Self::Compress(Gzip) => &["gzip -c", "pigz -c"],
            Self::Compress(Zstd) => &["zstd -T0 -c"],
            Self::Compress(Xz) => &["xz -T0 -c"],
            Self::Compress(Bzip2) => &["bzip2 -c", "lbzip2 -c", "pbzip2 -c"],
            Self::Decompress(Gzip) => &["gzip -dc", "pigz -dc", "igzip -dc"],
            Self::Decompress(Zstd) => &["zstd -dc"],
            Self::Decompress(Xz) => &["xz -T0 -dc"],
            Self::Decompress(Bzip2) => &["bzip2 -dc", "lbzip2 -dc", "pbzip2 -dc"],
            Self::Compress(_) | Self::Decompress(_) => &[],
        };
        lines.iter().copied().filter(|line| is_installed(line)).collect()
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ToNull => f.write_str("to the null device"),
            Self::ToFile => f.write_str("to a new file"),
            Self::InPlace => f.write_str("in place"),
            Self::FromPipe => f.write_str("from a pipe"),
            Self::ToPipe => f.write_str("to a pipe"),
            Self::Compress(format) => write!(f, "to {format}"),
            Self::Decompress(format) => write!(f, "from {format}"),
        }
    }
}

fn is_installed(line: &str) -> bool {
    let name = line.split(' ').next().unwrap_or_default();
    let file = Path::new(name).with_extension(env::consts::EXE_EXTENSION);
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(&file).is_file())
}
