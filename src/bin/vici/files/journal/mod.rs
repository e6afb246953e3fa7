//! The journal of a run that replaces its inputs. With it the same command finishes a run that was
//! cut short, and the opposite command undoes it.
//!
//! It lists the run's files before any is touched, and stays until all are done. Before each rename, it
//! records the fingerprints of the old file and the new. So wherever a run ends, the file under a name
//! shows whether that was done. Each later try replaces the journal with one that lists the files anew.
//!
//! It lies in a folder above its files, its *base*, where any other run on them will look. If they are
//! in several such folders, the others get a *marker* that points to it.

mod command;
mod format;
mod migrate;
mod record;
mod recovery;
mod search;
mod storage;

use std::collections::{BTreeSet, HashSet};
use std::fs::{File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use command::Command;
use format::{Event, Header, Role, base_of, relative, stored_name};
pub use recovery::{FileState, Recovery};
use search::EarlierTry;
pub use search::Run;
pub use storage::is_journal;

use super::fingerprint::Fingerprint;
use crate::lock;
use crate::status::{Failure, Result, Status, is_transient, log};

/// The journal that this process has locked, and appends to.
pub struct Journal {
    run: u64,
    path: PathBuf,
    /// With the number of its events, until one is lost.
    file: Mutex<(File, Option<u64>)>,
    markers: Vec<PathBuf>,
    command: Command,
    is_undo: bool,
    /// Some file is done, or there was an earlier try.
    has_progress: AtomicBool,
}

impl Journal {
    /// Claims the files of a new run, which has some.
    pub fn create(run: &Run<'_>) -> Result<Self> {
        let id = RandomState::new().hash_one(std::process::id());
        let first = run.files.first().map_or(Path::new(""), |&(path, _)| path);
        let named = run.roots.iter().map(PathBuf::as_path).collect();
        let mut journal = in_base_of(first, &named, |base| {
            let command = Command::new(run.request, run.roots, base);
            let mut header = Header::new(id, Role::Run(command.clone()));
            let files = run.files.iter().map(|&(path, now)| (stored_name(base, path), now));
            header.files = files.collect();
            // After a power cut, one file is old or new as a whole. Several need their list.
            let sync = run.files.len() > 1;
            // Of two runs that want the same name, the loser gives way before the winner can see it.
            let if_taken = || run.find(Some(id)).map(drop).map_err(io::Error::other);
            let (path, file) = storage::create(base, &mut header, sync, &if_taken)?;
            Ok(Self::new(&header, command, path, file))
        })?;
        // Two runs that begin at once each see the other here, or at least the later does.
        let claimed = journal.add_markers(run).and_then(|()| run.check_unclaimed(id));
        if let Err(failure) = claimed {
            journal.remove()?;
            return Err(failure);
        }
        Ok(journal)
    }

    /// Takes over the journal of an earlier try.
    pub fn resume(run: &Run<'_>, recovery: Recovery) -> Result<Self> {
        let Recovery { earlier, originals, results, .. } = recovery;
        let EarlierTry { record, markers, is_undo, .. } = earlier;
        let _lock = storage::take_over(&record)?;
        let command = Command::new(run.request, run.roots, record.base());
        let header = Header::new(record.header.run, Role::Run(command.clone()));
        let mut header = Header { is_undo, files: originals, results, ..header };
        let file = storage::replace(&record.path, &mut header);
        let file = file.map_err(|error| Failure::writing(&record.path, error))?;
        let journal = Self::new(&header, command, record.path, file);
        let mut journal = Self { markers, has_progress: true.into(), ..journal };
        journal.add_markers(run)?;
        Ok(journal)
    }

    fn new(header: &Header, command: Command, path: PathBuf, file: File) -> Self {
        let Header { run, is_undo, .. } = *header;
        let file = Mutex::new((file, Some(0)));
        Self { run, path, file, markers: Vec::new(), command, is_undo, has_progress: false.into() }
    }

    /// Puts a marker above each file that has neither one nor the journal above it.
    fn add_markers(&mut self, run: &Run<'_>) -> Result<()> {
        let named = run.roots.iter().map(PathBuf::as_path).collect();
        let all = self.markers.iter().chain([&self.path]);
        let mut bases: HashSet<_> = all.map(|path| base_of(path).to_owned()).collect();
        let files: BTreeSet<_> = run.files.iter().map(|&(path, _)| path).collect();
        for file in files {
            if !file.ancestors().any(|above| bases.contains(above)) {
                let (marker, _) = in_base_of(file, &named, |base| {
                    let role = Role::Marker { journal: relative(base, &self.path).into() };
                    storage::create(base, &mut Header::new(self.run, role), false, &|| Ok(()))
                })?;
                bases.insert(base_of(&marker).to_owned());
                self.markers.push(marker);
            }
        }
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
        let event = Event::Replacing { name: name.clone(), old, new };
        self.append(&event).map_err(|error| Failure::writing(&self.path, error))?;
        rename()?;
        self.has_progress.store(true, Relaxed);
        // The first event is enough to recover from.
        let _ = self.append(&Event::Replaced(name));
        Ok(())
    }

    /// The line end comes first, so that a line which a full disk cut short spoils no other.
    fn append(&self, event: &Event) -> io::Result<()> {
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, event)?;
        let (file, events) = &mut *lock(&self.file);
        let written = file.write_all(&line);
        *events = events.filter(|_| written.is_ok()).map(|events| events + 1);
        written
    }

    /// Removes the journal if every file is done, or none. The process must then exit at once: a kill
    /// after this would look like a run that was cut short.
    pub fn end(&self, status: Status) -> Result<()> {
        if status != Status::Done && self.has_progress.load(Relaxed) {
            let events = lock(&self.file).1;
            // Without this event, the next try is only more careful.
            let _ = events.map(|events| self.append(&Event::Ended(events)));
            let advice = self.command.advice(&self.path, &self.markers, self.is_undo);
            log(format_args!("some files are not done yet. {advice}"));
            return Ok(());
        }
        if status != Status::Done {
            log(NOTHING_REPLACED);
        }
        self.remove()
    }

    /// The journal goes last: with that the run has ended. It stays open, because freeing it is slow.
    fn remove(&self) -> Result<()> {
        self.markers.iter().chain([&self.path]).try_for_each(|path| storage::remove(path))
    }
}

pub const NOTHING_REPLACED: &str = "no file was replaced, so there is nothing to undo";

/// Has `create` write in the outermost `named` folder above `file`, or else in the file's own.
fn in_base_of<T>(
    file: &Path,
    named: &HashSet<&Path>,
    create: impl Fn(&Path) -> io::Result<T>,
) -> Result<T> {
    let own = file.parent().unwrap_or(file);
    let outermost = own.ancestors().filter(|above| named.contains(above)).last().unwrap_or(own);
    let created = match create(outermost) {
        Err(error) if outermost != own && !is_transient(&error) => create(own),
        created => created,
    };
    created.map_err(|error| {
        let cannot = |error| format!("cannot write the run's journal: {error}");
        error.downcast().unwrap_or_else(|error| Failure::with_path(own, cannot(error)))
    })
}
