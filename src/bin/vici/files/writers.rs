//! Whether a program holds a file open for writing. If the file were replaced, all that the program
//! wrote from then on would be lost.

use std::io;
use std::path::Path;
use std::time::Duration;

/// Fails if the file at `path` is known to have a writer.
pub fn refuse_if_open(path: &Path) -> io::Result<()> {
    // The program that wrote it may be about to close it.
    for _ in 0..5 {
        if !has_writer(path)? {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Err(io::Error::other("a program has the file open for writing, so it was left alone"))
}

/// Linux refuses a read lease on a file that is open for writing.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn has_writer(path: &Path) -> io::Result<bool> {
    use std::os::fd::AsRawFd;

    /// NFS, CIFS and SMB2 refuse it in the same way unless their server has delegated the file.
    const REMOTE: [u32; 3] = [0x6969, 0xff53_4d42, 0xfe53_4d42];

    let Some(file) = crate::status::if_accessible(std::fs::File::open(path))? else {
        return Ok(false);
    };
    // SAFETY: the descriptor is open, and the call takes no pointer. The lease ends with `file`.
    let answer = unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, libc::F_RDLCK) };
    // Any other error means that we may have no lease here, and so cannot know.
    if answer == 0 || io::Error::last_os_error().kind() != io::ErrorKind::WouldBlock {
        return Ok(false);
    }
    let file_system = rustix::fs::fstatfs(&file)?.f_type as u32;
    Ok(!REMOTE.contains(&file_system))
}

#[cfg(not(target_os = "linux"))]
fn has_writer(_: &Path) -> io::Result<bool> {
    Ok(false)
}
