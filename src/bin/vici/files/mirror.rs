//! Makes the folders of an `--out-dir`, each no more open than its original.

use std::collections::HashSet;
use std::fs::DirBuilder;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::inputs::Entry;
use crate::lock;
use crate::status::{Failure, Result};

#[derive(Default)]
pub struct Mirror(Mutex<Folders>);

#[derive(Default)]
struct Folders {
    /// The originals whose mirror is ready.
    mirrored: HashSet<PathBuf>,
    /// The mirrors that were not there before. One may have several originals.
    made: HashSet<PathBuf>,
}

impl Mirror {
    /// Makes the folders above the output of `entry` in `out_dir`, and returns that output's path.
    pub fn prepare(&self, entry: &Entry, out_dir: &Path) -> Result<PathBuf> {
        let target = entry.mirror_path(out_dir);
        let mut pairs: Vec<_> = entry.walked_folders().zip(target.ancestors().skip(1)).collect();
        let Folders { mirrored, made } = &mut *lock(&self.0);
        if pairs.is_empty() && !out_dir.is_dir() {
            let created = DirBuilder::new().recursive(true).create(out_dir);
            created.map_err(|error| Failure::writing(out_dir, error))?;
            made.insert(out_dir.to_owned());
        }
        pairs.retain(|(original, _)| !mirrored.contains(*original));
        for (original, mirror) in pairs.into_iter().rev() {
            let failed = |error| Failure::writing(mirror, error);
            if !mirror.try_exists().map_err(failed)? {
                create(mirror, original).map_err(failed)?;
                made.insert(mirror.to_owned());
            }
            if made.contains(mirror) {
                limit_access(mirror, original).map_err(failed)?;
            }
            mirrored.insert(original.to_owned());
        }
        Ok(target)
    }
}

/// Its owner can always write to it.
#[cfg_attr(not(unix), expect(unused_variables))]
fn create(mirror: &Path, original: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true).create(mirror.parent().unwrap_or(mirror))?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, MetadataExt};
        builder.mode(original.metadata()?.mode() & 0o777 | 0o700);
    }
    builder.create(mirror)
}

/// Takes from `mirror` the rights that group and others lack on `original`.
#[cfg(unix)]
fn limit_access(mirror: &Path, original: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let [new, old] = [mirror.metadata()?, original.metadata()?];
    let allowed = match old.mode() {
        _ if has_acl(original) => 0,
        mode if new.gid() == old.gid() => mode,
        // The two groups have different members, so only what everyone may do carries over.
        mode => (mode & mode >> 3 & 0o7) * 0o11,
    };
    match new.mode() & (allowed | !0o077) {
        limited if limited == new.mode() => Ok(()),
        limited => std::fs::set_permissions(mirror, PermissionsExt::from_mode(limited)),
    }
}

#[cfg(not(unix))]
fn limit_access(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}

/// The mode of a file or folder that has an ACL does not show who may read it.
#[cfg(unix)]
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn has_acl(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::io::Errno;
        // An ACL that is too long for the buffer is one too.
        let read = rustix::fs::getxattr(path, "system.posix_acl_access", &mut [0_u8; 1]);
        !matches!(read, Err(Errno::NODATA | Errno::NOTSUP))
    }
    #[cfg(not(target_os = "linux"))]
    false
}
