//! Confines a program on Linux. Landlock decides which files it may open, and [`seccomp`] denies
//! what Landlock cannot. It uses no namespaces or cgroups, which Ubuntu and containers deny to an
//! ordinary user.

mod seccomp;

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use super::bounds::MAX_DISK_BYTES;
use seccomp::Filter;

/// The rights that Linux 6.2 knows. An older kernel enforces those that it has.
const RIGHTS: ABI = ABI::V3;
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const MAX_OPEN_FILES: u64 = 1024;

pub struct Sandbox {
    filter: Filter,
}

impl Sandbox {
    /// The error says why this system cannot confine a program.
    pub fn new() -> Result<Self, String> {
        let strict = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        if strict().handle_access(AccessFs::ReadFile).is_err() {
            return Err("its kernel is older than Linux 5.13, or has Landlock turned off".into());
        }
        let limits_truncation = strict().handle_access(AccessFs::Truncate).is_ok();
        let limits_signals = strict().scope(Scope::Signal).is_ok();
        let filter = Filter::new(limits_truncation, limits_signals);
        Ok(Self { filter: filter.map_err(|error| error.to_string())? })
    }

    /// Has the process of `command` confine itself, after whatever else it does before it starts.
    #[expect(unsafe_code)]
    pub fn confine(
        &self,
        command: &mut Command,
        readable: &[PathBuf],
        writable: &Path,
        stdin: Option<&File>,
    ) -> io::Result<()> {
        let mut rules = Some(rules(readable, writable, stdin).map_err(io::Error::other)?);
        let mut filter = self.filter.clone();
        // SAFETY: the closure runs between fork and exec. It makes system calls on memory that it
        // owns, and takes no lock. Only an error allocates, which the C library allows after a fork.
        unsafe {
            command.pre_exec(move || {
                // Whoever started vici may have left it descriptors.
                let flags = libc::CLOSE_RANGE_CLOEXEC;
                if libc::syscall(libc::SYS_close_range, 3, u32::MAX, flags) != 0 {
                    return Err(io::Error::last_os_error());
                }
                lower_limit(Resource::Fsize, MAX_DISK_BYTES)?;
                lower_limit(Resource::Nofile, MAX_OPEN_FILES)?;
                lower_limit(Resource::Core, 0)?;
                let none = CapabilitySet::empty();
                let sets = CapabilitySets { effective: none, permitted: none, inheritable: none };
                set_capabilities(None, sets)?;
                restrict(rules.take().ok_or(io::ErrorKind::InvalidInput)?)?;
                filter.apply()
            });
        }
        Ok(())
    }
}

fn rules(
    readable: &[PathBuf],
    writable: &Path,
    stdin: Option<&File>,
) -> Result<RulesetCreated, RulesetError> {
    let all = AccessFs::from_all(RIGHTS);
    let read_and_write: BitFlags<AccessFs> = AccessFs::ReadFile | AccessFs::WriteFile;
    Ruleset::default()
        .handle_access(all)?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(RIGHTS)))?
        .add_rules(path_beneath_rules(DEVICES, read_and_write))?
        .add_rules(path_beneath_rules([writable], all))?
        // Programs open it again as `/dev/stdin`. A pipe needs no rule.
        .add_rules(stdin.map(|file| Ok(PathBeneath::new(file, AccessFs::ReadFile))))
}

/// Only the new process can name its own folder in `/proc`, which Mono reads.
fn restrict(rules: RulesetCreated) -> io::Result<()> {
    let own = path_beneath_rules(["/proc/self"], AccessFs::from_read(RIGHTS));
    let status = rules.add_rules(own).and_then(RulesetCreated::restrict_self);
    status.map(drop).map_err(|_| io::Error::last_os_error())
}

/// Lowers the hard limit too, so that the program cannot raise it again.
fn lower_limit(resource: Resource, most: u64) -> io::Result<()> {
    let limit = getrlimit(resource).current.map_or(most, |current| current.min(most));
    Ok(setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) })?)
}
