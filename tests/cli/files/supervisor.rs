//! Runs vici one step at a time.
//!
//! A seccomp filter stops vici at every system call that looks at a file or changes one, and asks the test what is
//! to come of it. So the build under test is the one that users run.

#![cfg(target_os = "linux")]
#![expect(unsafe_code)]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::mpsc;
use std::{fs, io, mem, thread};

use crate::support::{Scratch, VICI};

#[rustfmt::skip]
const STEPS: &[libc::c_long] = &[
    libc::SYS_openat, libc::SYS_write, libc::SYS_fsync, libc::SYS_close, libc::SYS_linkat, libc::SYS_renameat2,
    libc::SYS_unlinkat, libc::SYS_mkdirat, libc::SYS_fchmod, libc::SYS_flock, libc::SYS_read, libc::SYS_statx,
    libc::SYS_getdents64, libc::SYS_readlinkat, libc::SYS_listxattr, libc::SYS_getxattr, libc::SYS_fsetxattr,
    libc::SYS_fremovexattr, libc::SYS_fchown, libc::SYS_utimensat, libc::SYS_fallocate, libc::SYS_ftruncate,
    libc::SYS_pwrite64,
    #[cfg(target_arch = "x86_64")] libc::SYS_open,
    #[cfg(target_arch = "x86_64")] libc::SYS_readlink,
    #[cfg(target_arch = "x86_64")] libc::SYS_rename,
    #[cfg(target_arch = "x86_64")] libc::SYS_unlink,
    #[cfg(target_arch = "x86_64")] libc::SYS_mkdir,
    #[cfg(target_arch = "x86_64")] libc::SYS_rmdir,
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))] libc::SYS_renameat,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Signal(i32),
    Error(i32),
}

/// Runs vici, and asks `fault` about each of its steps. The `args` may end with `>FILE`.
pub fn supervise(
    dir: &Scratch,
    args: &str,
    mut fault: impl FnMut(&libc::seccomp_notif) -> Option<Fault>,
) -> Output {
    let mut command = Command::new(VICI);
    let (args, stdout) = args.split_once(" >").unwrap_or((args, ""));
    if !stdout.is_empty() {
        command.stdout(fs::File::create(dir.path(stdout)).unwrap());
    }
    command.args(args.split(' ')).current_dir(dir.path("")).env_remove("LD_LIBRARY_PATH");
    let (send, receive) = mpsc::channel();
    // A filter holds for the thread that installs it, and for what that starts.
    let child = thread::spawn(move || {
        send.send(install_filter()).unwrap();
        command.output().unwrap()
    });
    let listener = receive.recv().unwrap();
    let vici = fs::canonicalize(VICI).unwrap();
    while !child.is_finished() {
        let mut ready = libc::pollfd { fd: listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: all zeros is a valid notification, and each pointer is to a live local.
        unsafe {
            let mut step: libc::seccomp_notif = mem::zeroed();
            libc::poll(&raw mut ready, 1, 1);
            if ready.revents & libc::POLLIN == 0
                || libc::ioctl(ready.fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut step) < 0
            {
                continue;
            }
            let is_vici =
                fs::read_link(format!("/proc/{}/exe", step.pid)).is_ok_and(|exe| exe == vici);
            let go_on = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
            let (error, flags) = match is_vici.then(|| fault(&step)).flatten() {
                Some(Fault::Error(number)) => (-number, 0),
                Some(Fault::Signal(signal)) => {
                    libc::kill(step.pid.cast_signed(), signal);
                    // A kill falls before its step. A signal that is handled may fall after it too.
                    if signal == libc::SIGKILL { (-libc::EINTR, 0) } else { (0, go_on) }
                }
                None => (0, go_on),
            };
            let answer = libc::seccomp_notif_resp { id: step.id, val: 0, error, flags };
            libc::ioctl(ready.fd, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer);
        }
    }
    child.join().unwrap()
}

fn install_filter() -> OwnedFd {
    let op = |code: u32, k: u32, jt: usize, jf: u8| libc::sock_filter {
        code: code as u16,
        jt: jt as u8,
        jf,
        k,
    };
    let load = |offset: usize| op(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0, 0);
    let skip_if = |value, equal, unequal| op(libc::BPF_JMP | libc::BPF_JEQ, value, equal, unequal);
    let mut filter = vec![load(mem::offset_of!(libc::seccomp_data, nr))];
    for (at, &call) in STEPS.iter().enumerate() {
        filter.push(skip_if(call as u32, STEPS.len() - at + 3, 0));
    }
    // Other advice comes from this process's own allocator, which must not wait for it.
    filter.extend([
        skip_if(libc::SYS_madvise as u32, 0, 2),
        load(mem::offset_of!(libc::seccomp_data, args) + 2 * size_of::<u64>()),
        skip_if(libc::MADV_POPULATE_WRITE as u32, 1, 0),
        op(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0),
        op(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0),
    ]);
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the program outlives the call, which returns a descriptor that nothing else owns.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        let mode = libc::SECCOMP_SET_MODE_FILTER;
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        let listener = libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program);
        assert!(listener >= 0, "this needs Linux 5.5: {}", io::Error::last_os_error());
        OwnedFd::from_raw_fd(listener as i32)
    }
}

/// Runs vici with `fault` at the step with this number. `None` if it has no such step.
pub fn run_with(dir: &Scratch, args: &str, fault: Fault, at: u64) -> Option<Output> {
    let mut steps = 0;
    let output = supervise(dir, args, |step| {
        steps += 1;
        // No system fails to close a folder, and Rust's library relies on that.
        (steps == at + 1 && !closed_by(step).is_some_and(|file| file.is_dir())).then_some(fault)
    });
    (steps > at).then_some(output)
}

pub fn is_call(step: &libc::seccomp_notif, call: libc::c_long) -> bool {
    libc::c_long::from(step.data.nr) == call
}

/// A name for the file that `step` closes, if it closes one.
pub fn closed_by(step: &libc::seccomp_notif) -> Option<PathBuf> {
    is_call(step, libc::SYS_close).then(|| file_of(step))
}

/// A name for the file whose descriptor is the first argument of `step`.
pub fn file_of(step: &libc::seccomp_notif) -> PathBuf {
    format!("/proc/{}/fd/{}", step.pid, step.data.args[0]).into()
}
