//! The system calls by which a program could reach past its Landlock rules.
//!
//! A filter sees a call's numbers, and not the paths that they point to. So it cannot tell a program's
//! own file from another, and treats all alike.

use std::collections::BTreeMap;
use std::io;

use libc::{c_int, c_long};
use seccompiler::SeccompCmpOp::{Eq, Gt, Lt, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

/// Calls from this number on seem not to exist, as before Linux 5.1, and programs use older ones. That
/// covers io_uring, `clone3`, `openat2`, the x32 ABI, and whatever Linux may add.
const FIRST_NEW_CALL: u32 = libc::SYS_pidfd_send_signal as u32;
/// These stand in a filter for the program's PID and its negation, until it has one.
const OWN_PID: c_int = 0x7a7a_7a7a;
const OWN_GROUP: c_int = -OWN_PID;
/// From `fcntl.h`. The libc crate lacks it.
const F_SETOWN_EX: c_int = 15;

/// They succeed and do nothing, since tools such as `touch` and `shutil.copy` stop at an error.
#[rustfmt::skip]
const IGNORED: &[c_long] = &[
    // A file's mode, owner and times.
    libc::SYS_fchmod, libc::SYS_fchmodat, libc::SYS_fchown, libc::SYS_fchownat, libc::SYS_utimensat,
    // Leaving the process group, which is what vici measures and kills.
    libc::SYS_setsid, libc::SYS_setpgid,
    // How a process is scheduled, which may be another one.
    libc::SYS_setpriority, libc::SYS_ioprio_set, libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr, libc::SYS_sched_setparam, libc::SYS_sched_setscheduler,
];
/// Their older forms, which ARM64 never had.
#[rustfmt::skip]
#[cfg(target_arch = "x86_64")]
const IGNORED_ON_X86: &[c_long] = &[
    libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown, libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat,
];

/// They fail as they do on a file system that lacks them.
#[rustfmt::skip]
const UNSUPPORTED: &[c_long] = &[
    // An attribute can be an access list, which sets the mode.
    libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr,
    // It could fill the disk between two samples.
    libc::SYS_fallocate,
];

#[rustfmt::skip]
const DENIED: &[c_long] = &[
    // The network, and the sockets of local services.
    libc::SYS_socket, libc::SYS_connect, libc::SYS_bind,
    // What is shared with other processes, outlives a run, or is counted as no process's memory.
    libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl, libc::SYS_memfd_create,
    libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl,
    libc::SYS_semget, libc::SYS_semop, libc::SYS_semtimedop, libc::SYS_semctl,
    libc::SYS_mq_open, libc::SYS_mq_unlink, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_keyctl,
    // Watching the rest of the machine.
    libc::SYS_inotify_add_watch, libc::SYS_fanotify_init, libc::SYS_syslog, libc::SYS_perf_event_open, libc::SYS_bpf,
    // A namespace gives new rights.
    libc::SYS_unshare,
];

/// An argument's index, and how it compares with a value.
type Condition = (u8, SeccompCmpOp, c_int);

/// By call. One is matched if it has no rule, or any rule whose conditions all hold.
#[derive(Default)]
struct Rules(BTreeMap<c_long, Vec<SeccompRule>>);

#[derive(Clone)]
pub struct Filter(BpfProgram);

impl Filter {
    /// The arguments say what the kernel's Landlock does, and so is left to it.
    pub fn new(limits_truncation: bool, limits_signals: bool) -> Result<Self, BackendError> {
        let mut denied = Rules::always(DENIED);
        denied.deny_by_argument()?;
        if !limits_truncation {
            denied.deny_truncation()?;
        }
        if !limits_signals {
            denied.deny_signals()?;
        }
        #[cfg(target_arch = "x86_64")]
        let ignored = Rules::always(&[IGNORED, IGNORED_ON_X86].concat());
        #[cfg(not(target_arch = "x86_64"))]
        let ignored = Rules::always(IGNORED);
        let mut program = hide_new_calls().to_vec();
        program.extend(ignored.compile(0)?);
        // A seccompiler filter has one result, and each filter takes time to install. So the last step
        // of one, which allows what it has not matched, gives way to the next.
        for (rules, errno) in
            [(Rules::always(UNSUPPORTED), libc::EOPNOTSUPP), (denied, libc::EPERM)]
        {
            program.pop();
            program.extend(rules.compile(errno)?);
        }
        Ok(Self(program))
    }

    /// Installs it for the calling process and all that it starts. It does not allocate.
    pub fn apply(&mut self) -> io::Result<()> {
        let pid = rustix::process::getpid().as_raw_pid();
        for step in &mut self.0 {
            match step.k as c_int {
                OWN_PID => step.k = pid as u32,
                OWN_GROUP => step.k = -pid as u32,
                _ => {}
            }
        }
        seccompiler::apply_filter(&self.0).map_err(|_| io::Error::last_os_error())
    }
}

impl Rules {
    fn always(calls: &[c_long]) -> Self {
        Self(calls.iter().map(|&call| (call, Vec::new())).collect())
    }

    fn add(&mut self, call: c_long, conditions: &[Condition]) -> Result<(), BackendError> {
        let mut all = Vec::new();
        for (argument, comparison, value) in conditions.iter().cloned() {
            let value = u64::from(value as u32);
            all.push(SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value)?);
        }
        self.0.entry(call).or_default().push(SeccompRule::new(all)?);
        Ok(())
    }

    fn deny_by_argument(&mut self) -> Result<(), BackendError> {
        // A pair of datagram sockets can send to any local address.
        let is_not_a_stream = (1, MaskedEq(1), 0);
        self.add(libc::SYS_socketpair, &[(0, Ne, libc::AF_UNIX)])?;
        self.add(libc::SYS_socketpair, &[is_not_a_stream])?;
        self.add(libc::SYS_socketpair, &[(1, MaskedEq(0xf), libc::SOCK_RAW)])?;
        // Only the requests for terminals and pipes are left. Others set a file's flags.
        self.add(libc::SYS_ioctl, &[(1, Lt, 0x5400)])?;
        self.add(libc::SYS_ioctl, &[(1, Gt, 0x54ff)])?;
        // The owner of a descriptor is sent signals.
        self.add(libc::SYS_fcntl, &[(1, Eq, libc::F_SETOWN)])?;
        self.add(libc::SYS_fcntl, &[(1, Eq, F_SETOWN_EX)])?;
        // The first would give vici a child that it never waits for.
        for flag in [libc::CLONE_PARENT, libc::CLONE_NEWUSER] {
            self.add(libc::SYS_clone, &[(0, MaskedEq(flag as u64), flag)])?;
        }
        self.add(libc::SYS_prlimit64, &[(0, Ne, 0), (0, Ne, OWN_PID)])
    }

    /// Before Linux 6.2, Landlock lets a file be truncated that may not be written.
    fn deny_truncation(&mut self) -> Result<(), BackendError> {
        self.0.insert(libc::SYS_truncate, Vec::new());
        let mask = MaskedEq((libc::O_TRUNC | libc::O_ACCMODE) as u64);
        for mode in [libc::O_RDONLY, libc::O_ACCMODE] {
            self.add(libc::SYS_openat, &[(2, mask.clone(), libc::O_TRUNC | mode)])?;
            #[cfg(target_arch = "x86_64")]
            self.add(libc::SYS_open, &[(1, mask.clone(), libc::O_TRUNC | mode)])?;
        }
        Ok(())
    }

    /// Before Linux 6.12, Landlock lets a signal through. The only targets that a filter can know to
    /// be inside the run are its first process and its whole group.
    fn deny_signals(&mut self) -> Result<(), BackendError> {
        let is_another = (0, Ne, OWN_PID);
        self.add(libc::SYS_kill, &[is_another.clone(), (0, Ne, OWN_GROUP), (0, Ne, 0)])?;
        for call in [
            libc::SYS_tkill,
            libc::SYS_tgkill,
            libc::SYS_rt_sigqueueinfo,
            libc::SYS_rt_tgsigqueueinfo,
        ] {
            self.add(call, std::slice::from_ref(&is_another))?;
        }
        Ok(())
    }

    /// A call that is matched returns `errno`, or succeeds if that is 0.
    fn compile(self, errno: c_int) -> Result<BpfProgram, BackendError> {
        let matched = SeccompAction::Errno(errno as u32);
        let architecture = std::env::consts::ARCH.try_into()?;
        SeccompFilter::new(self.0, SeccompAction::Allow, matched, architecture)?.try_into()
    }
}

/// seccompiler matches single calls, and this is a range.
fn hide_new_calls() -> [sock_filter; 3] {
    let step = |code: u32, jf: u8, k: u32| sock_filter { code: code as u16, jt: 0, jf, k };
    let number_offset = std::mem::offset_of!(libc::seccomp_data, nr) as u32;
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, number_offset),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, FIRST_NEW_CALL),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ]
}
