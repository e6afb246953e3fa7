//! Tells whether two names, or a name and a standard stream, are one file.

use std::path::Path;

pub use imp::*;

#[cfg(unix)]
mod imp {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;

    use super::Path;

    /// A regular file. Nothing else can be harmed by being both input and output.
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    pub struct FileId(u64, u64);

    impl FileId {
        pub fn of(path: &Path) -> Option<Self> {
            Self::from_metadata(&fs::metadata(path).ok()?)
        }

        pub fn of_stdin() -> Option<Self> {
            Self::from_metadata(&stream_metadata(io::stdin())?)
        }

        pub fn of_stdout() -> Option<Self> {
            Self::from_metadata(&stream_metadata(io::stdout())?)
        }

        fn from_metadata(metadata: &Metadata) -> Option<Self> {
            metadata.is_file().then(|| Self(metadata.dev(), metadata.ino()))
        }
    }

    fn stream_metadata(stream: impl AsFd) -> Option<Metadata> {
        File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok()
    }

    pub fn hard_links(path: &Path) -> u64 {
        fs::metadata(path).map_or(1, |metadata| metadata.nlink())
    }
}

/// Without inode numbers, only names can be compared.
#[cfg(not(unix))]
mod imp {
    use super::Path;

    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    pub struct FileId(std::path::PathBuf);

    impl FileId {
        pub fn of(path: &Path) -> Option<Self> {
            path.canonicalize().ok().filter(|path| path.is_file()).map(Self)
        }

        pub fn of_stdin() -> Option<Self> {
            None
        }

        pub fn of_stdout() -> Option<Self> {
            None
        }
    }

    pub fn hard_links(_: &Path) -> u64 {
        1
    }
}
