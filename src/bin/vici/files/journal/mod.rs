//! The journal of a run that replaces its inputs. With it the same command finishes a run that was
//! cut short, and the opposite command undoes it.
//!
//! It lists the run's files before any is touched. Before each rename, it records the fingerprints of
//! the old file and the new. So wherever a run ends, the file under a name shows whether that was done.
//! Each later try replaces the journal with one that lists the files as they then are.
//!
//! It lies in a folder above its files, its *base*, where any other run on them will look. If they are
//! in several such folders, the others get a *marker*: a journal that only claims its files.

mod format;
mod invocation;
mod record;
mod recovery;
mod shell;
mod storage;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use format::{Header, JournalEvent, JournalRole, base_of, relative, stored_name};
pub use invocation::Invocation;
use invocation::{RelatedJournals, files_below};
use record::Record;
pub use recovery::{FileState, Recovery};
pub use storage::is_journal;
use storage::{JournalSearch, already_running};

use super::fingerprint::Fingerprint;
use crate::lock;
use crate::status::{Failure, Result, Status, is_transient, log};

pub struct FileClaim {
    pub journal: Option<Journal>,
    /// What an earlier try has done.
    pub recovery: Option<Recovery>,
    /// The folders whose files must be left alone, each with why it can have no journal.
    pub unwritable: HashMap<PathBuf, io::Error>,
}

/// Claims the files, or resumes an earlier try of the same run.
pub fn claim(invocation: &Invocation<'_>) -> Result<FileClaim> {
    let mut tries_left = 50;
    loop {
        // Fingerprints come first. A run that ends just before the search would else have its results
        // listed as originals.
        let fingerprints = invocation.fingerprints()?;
        let mut related = invocation.find_related(None, &fingerprints)?;
        related.leftovers.iter().for_each(|path| storage::remove_leftover(path));
        if let Some(earlier) = related.earlier.take() {
            return resume(invocation, &earlier, related);
        }
        let run = RandomState::new().hash_one(std::process::id());
        let mut journal = None;
        let unwritable = cover(invocation, None, &mut |base, files| {
            match &mut journal {
                None => journal = Some(Journal::create(invocation, &fingerprints, base, run)?),
                Some(journal) => journal.add_marker(base, files)?,
            }
            Ok(())
        });
        let withdraw = || journal.as_ref().map_or(Ok(()), Journal::remove);
        if unwritable.is_err() {
            withdraw()?;
        }
        let unwritable = unwritable?;
        // Two runs that start at once each see the other here, or at least the later does.
        let Err(conflict) = invocation.find_related(Some(run), &fingerprints) else {
            return Ok(FileClaim { journal, recovery: None, unwritable });
        };
        withdraw()?;
        if tries_left == 0 {
            return Err(conflict);
        }
        tries_left -= 1;
        std::thread::sleep(Duration::from_micros(run % 20_000));
    }
}

/// What an earlier try has done. It fails if another run claims any of the files, and writes nothing.
pub fn preview(invocation: &Invocation<'_>) -> Result<Option<Recovery>> {
    match invocation.find_related(None, &invocation.fingerprints()?)?.earlier {
        None => Ok(None),
        Some(earlier) if storage::is_live(&earlier.path) => Err(already_running()),
        Some(earlier) => invocation.recover(&earlier).map(Some),
    }
}

fn resume(
    invocation: &Invocation<'_>,
    earlier: &Record,
    related: RelatedJournals,
) -> Result<FileClaim> {
    let (_lock, earlier) = storage::take_over(earlier)?;
    related.competing.iter().try_for_each(remove_competing)?;
    let mut recovery = invocation.recover(&earlier)?;
    let path = &earlier.path;
    let base = earlier.base();
    let mut header = Header::new(earlier.header.run, invocation.role(base));
    header.files.append(&mut recovery.originals);
    header.results.append(&mut recovery.results);
    header.is_undo = recovery.is_undo;
    let file =
        storage::replace(path, &mut header).map_err(|error| Failure::writing(path, error))?;
    let mut journal = Journal {
        // The old markers stay beside the new, so that no file is unclaimed for a moment.
        markers: related.markers,
        has_doubts: recovery.has_doubts,
        has_progress: true.into(),
        ..Journal::new(&header, path.clone(), file)
    };
    let unwritable =
        cover(invocation, Some(base), &mut |base, files| journal.add_marker(base, files))?;
    Ok(FileClaim { journal: Some(journal), recovery: Some(recovery), unwritable })
}

/// Removes the journal and the markers of a run that has touched no file.
fn remove_competing(competing: &Record) -> Result<()> {
    let (_lock, competing) = storage::take_over(competing)?;
    if competing.has_progress {
        return Err(already_running());
    }
    let mut search = JournalSearch::default();
    for name in competing.names.keys() {
        search.visit_parent(&competing.base().join(name))?;
    }
    for record in search.records {
        if record.is_marker() && record.header.run == competing.header.run {
            storage::remove(&record.path)?;
        }
    }
    storage::remove(&competing.path)
}

/// Calls `claim` with a base above each file that is not below `covered`, and with the files below that
/// base. A base is a folder that was named, if that can be written, or else a file's own. It returns the
/// folders that cannot be written.
fn cover(
    invocation: &Invocation<'_>,
    covered: Option<&Path>,
    claim: &mut dyn FnMut(&Path, &[&Path]) -> io::Result<()>,
) -> Result<HashMap<PathBuf, io::Error>> {
    let sorted = invocation.sorted_files();
    let mut named: HashSet<_> = invocation.roots.iter().map(PathBuf::as_path).collect();
    let folders: BTreeSet<_> = sorted.iter().filter_map(|file| file.parent()).collect();
    let mut folders = Vec::from_iter(folders);
    // The first base gets the journal, so it should not be one that only a symlink leads to.
    let is_below_named = |folder: &&Path| folder.ancestors().any(|above| named.contains(above));
    let first = folders.iter().position(is_below_named).unwrap_or(0);
    folders.rotate_left(first);
    let mut last_base = None;
    let mut unwritable = HashMap::new();
    for folder in folders {
        if [covered, last_base].into_iter().flatten().any(|base| folder.starts_with(base)) {
            continue;
        }
        let outermost = folder.ancestors().skip(1).filter(|above| named.contains(above)).last();
        for base in outermost.into_iter().chain([folder]) {
            match claim(base, files_below(&sorted, base)) {
                Ok(()) => {
                    last_base = Some(base);
                    break;
                }
                Err(error) if is_transient(&error) => {
                    let reason = format!("cannot write the run's journal: {error}");
                    return Err(Failure::with_path(base, reason));
                }
                Err(error) if base == folder => _ = unwritable.insert(folder.to_owned(), error),
                Err(_) => _ = named.remove(base),
            }
        }
    }
    Ok(unwritable)
}

/// The journal that this process has locked, and appends to.
pub struct Journal {
    run: u64,
    path: PathBuf,
    file: Mutex<File>,
    markers: Vec<PathBuf>,
    is_undo: bool,
    /// Some file is left alone that must not simply be tried again.
    has_doubts: bool,
    /// Some file is done, or there was an earlier try.
    has_progress: AtomicBool,
    had_transient_failure: AtomicBool,
}

impl Journal {
    fn new(header: &Header, path: PathBuf, file: File) -> Self {
        Self {
            run: header.run,
            path,
            file: Mutex::new(file),
            markers: Vec::new(),
            is_undo: header.is_undo,
            has_doubts: false,
            has_progress: false.into(),
            had_transient_failure: false.into(),
        }
    }

    fn create(
        invocation: &Invocation<'_>,
        now: &[Option<Fingerprint>],
        base: &Path,
        run: u64,
    ) -> io::Result<Self> {
        let mut header = Header::new(run, invocation.role(base));
        let names = invocation.files.iter().map(|file| stored_name(base, file));
        header.files.extend(names.zip(now.iter().copied()));
        // After a power cut, one file is old or new as a whole. Several need their list.
        let (path, file) = storage::create(base, &mut header, now.len() > 1)?;
        Ok(Self::new(&header, path, file))
    }

    fn add_marker(&mut self, base: &Path, files: &[&Path]) -> io::Result<()> {
        let journal = relative(base, &self.path).into();
        let mut header = Header::new(self.run, JournalRole::Marker { journal });
        header.files.extend(files.iter().map(|file| (stored_name(base, file), None)));
        let (path, _) = storage::create(base, &mut header, false)?;
        self.markers.push(path);
        Ok(())
    }

    /// Has `rename` put the `new` file in place of the `old` at `path`, with an event before and after.
    pub fn replace(
        &self,
        path: &Path,
        old: &Metadata,
        new: &Metadata,
        rename: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let name = stored_name(base_of(&self.path), path);
        let [old, new] = [old, new].map(Fingerprint::new);
        let event = JournalEvent::Replacing { name: name.clone(), old, new };
        self.append(&event).map_err(|error| Failure::writing(&self.path, error))?;
        rename()?;
        self.has_progress.store(true, Relaxed);
        // The first event is enough to recover from.
        let _ = self.append(&JournalEvent::Replaced(name));
        Ok(())
    }

    /// The line end comes first, so that a line which a full disk cut short spoils no other.
    fn append(&self, event: &JournalEvent) -> io::Result<()> {
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, event)?;
        lock(&self.file).write_all(&line)
    }

    pub fn note_failure(&self, failure: &Failure) {
        self.had_transient_failure.fetch_or(matches!(failure, Failure::Transient(_)), Relaxed);
    }

    /// Removes the journal, unless the same command has more to do. The process must then exit at
    /// once: a kill after this would look like a run that was cut short.
    pub fn end(&self, status: Status) -> Result<()> {
        match (self.has_progress.load(Relaxed), self.had_transient_failure.load(Relaxed)) {
            (true, true) => {
                let what = if self.is_undo { "undo" } else { "run" };
                let line = shell::typed_line();
                log(format_args!("some files are not done yet; this finishes the {what}: {line}"));
                return Ok(());
            }
            (true, false) if status != Status::Done => log(match self.has_doubts {
                true => "the other files are done, and the same command would now shift them again",
                false => "the other files are done; to try the failed ones again, name only them",
            }),
            (false, true) => log("no file was replaced, so there is nothing to undo"),
            _ => {}
        }
        self.remove()
    }

    /// The journal goes last: with that the run has ended. It stays open, because freeing it is slow.
    fn remove(&self) -> Result<()> {
        self.markers.iter().try_for_each(|marker| storage::remove(marker))?;
        match storage::remove(&self.path) {
            // Once it is gone, nothing may look like a failure: a second try would be a new run.
            Err(_) if matches!(self.path.try_exists(), Ok(false)) => Ok(()),
            result => result,
        }
    }
}
