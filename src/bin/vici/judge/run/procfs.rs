//! Measures a running program's process group through Linux's `/proc`.
//!
//! A process may end at any moment, so what cannot be read is left out. On another Unix that is
//! everything, and each figure is zero or `None`.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, iter};

use super::bounds::MAX_TASKS;
use super::process::Process;
use super::result::Footprint;

impl Process {
    /// If the group `is_bounded`, it stops counting past [`MAX_TASKS`], so that it keeps up with them.
    pub(super) fn footprint(&self, is_bounded: bool) -> Footprint {
        let mut footprint = Footprint::default();
        for process in self.members() {
            let threads: Vec<PathBuf> = threads_of(process).collect();
            // A first thread that has exited shows no memory, and the others go on.
            let mut sizes = threads.iter().filter_map(|thread| second_number(thread.join("statm")));
            let pages = sizes.find(|&pages| pages > 0).unwrap_or(0);
            footprint.resident_bytes += pages * rustix::param::page_size() as u64;
            footprint.tasks += threads.len();
            if is_bounded && footprint.tasks > MAX_TASKS {
                break;
            }
        }
        footprint
    }

    /// The size of the files that it has open, and that are in no folder.
    pub fn nameless_bytes(&self) -> u64 {
        let descriptors = self.members().flat_map(|process| entries(process.join("fd")));
        let files = descriptors.filter_map(|descriptor| fs::metadata(descriptor.path()).ok());
        let nameless = files.filter(|file| file.is_file() && file.nlink() == 0);
        let sizes: HashMap<u64, u64> = nameless.map(|file| (file.ino(), file.len())).collect();
        sizes.values().sum()
    }

    /// How long its threads have waited for a core, in total.
    pub fn run_queue_time(&self) -> Option<Duration> {
        let waits = self.threads().filter_map(|thread| second_number(thread.join("schedstat")));
        waits.map(Duration::from_nanos).reduce(|a, b| a + b)
    }

    /// Whether a thread is running, or waiting for a core.
    pub fn is_runnable(&self) -> bool {
        self.threads().filter_map(|thread| stat(&thread)).any(|fields| fields.starts_with('R'))
    }

    /// Includes the children that were waited for.
    pub fn cpu_time(&self) -> Duration {
        let mut ticks: u64 = 0;
        for fields in self.members().filter_map(|process| stat(&process)) {
            // utime, stime, cutime and cstime.
            let times = fields.split(' ').skip(11).take(4);
            ticks += times.filter_map(|time| time.parse::<u64>().ok()).sum::<u64>();
        }
        Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second())
    }

    fn threads(&self) -> impl Iterator<Item = PathBuf> {
        self.members().flat_map(threads_of)
    }

    /// The folders of the group's processes. `/proc` is listed only once the leader's is consumed.
    #[expect(unsafe_code)]
    fn members(&self) -> impl Iterator<Item = PathBuf> {
        let leader = self.leader.as_raw_pid();
        let entries = iter::once(PathBuf::from("/proc")).flat_map(entries);
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        // SAFETY: it takes no pointer. rustix cannot return the group 0 of a kernel thread.
        let is_in_group = move |pid| unsafe { libc::getpgid(pid) } == leader;
        let others = pids.filter(move |&pid| pid != leader && is_in_group(pid));
        iter::once(leader).chain(others).map(|pid| format!("/proc/{pid}").into())
    }
}

fn threads_of(process: PathBuf) -> impl Iterator<Item = PathBuf> {
    entries(process.join("task")).map(|entry| entry.path())
}

/// The fields of a task's `stat` file, from its state on. The name before that may hold any byte.
fn stat(task: &Path) -> Option<String> {
    let line = fs::read(task.join("stat")).ok()?;
    Some(String::from_utf8_lossy(&line).rsplit_once(") ")?.1.to_owned())
}

fn entries(folder: PathBuf) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn second_number(file: PathBuf) -> Option<u64> {
    fs::read_to_string(file).ok()?.split(' ').nth(1)?.parse().ok()
}
