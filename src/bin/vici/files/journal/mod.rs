//! The journal of a run that replaces its inputs, which lets the same command finish it.
//!
//! It lists the run's files before any is touched. Before a new file takes an old one's place, it
//! notes which file each is. So wherever a run ends, what is under a name tells whether that was done.
//!
//! It lies in a folder above its files, where any other run on them will look. If they are in several
//! such folders, the others get a *marker*: a journal that only claims its files.

mod command;
mod format;
mod record;
mod shelf;
mod survey;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use format::{Event, Header, Role};
use record::Content;
pub use record::Standing;
use shelf::Found;
pub use shelf::is_journal;
pub use survey::Assignment;
use survey::{Survey, below, name, relative};
use vici::{Error, escape};

use super::stamp::Stamp;
use crate::status::{Failure, Result, may_pass, say};

pub struct Journal {
    run: u64,
    home: PathBuf,
    path: PathBuf,
    file: File,
    markers: Vec<PathBuf>,
    /// Some file is done, in this try or an earlier one.
    has_progress: AtomicBool,
    /// Some file failed for a reason that may pass, such as a full disk.
    had_setback: AtomicBool,
    had_failure: AtomicBool,
}

pub struct Begun {
    pub journal: Option<Journal>,
    /// Where each file stands, if an earlier try of this run was cut short.
    pub standings: Option<Vec<Standing>>,
    pub uncovered: Uncovered,
}

/// The folders whose files must be left alone, each with why it can have no journal.
type Uncovered = HashMap<PathBuf, io::Error>;

/// Where each file stands, if an earlier try of this run was cut short. Nothing is written.
pub fn consult(assignment: &Assignment<'_>) -> Result<Option<Vec<Standing>>> {
    let Survey { earlier, .. } = assignment.survey(None)?;
    earlier.map(|found| assignment.standings(&found.home, &found.path, &found.record)).transpose()
}

/// Fails if a run that has not ended claims any of `files`.
pub fn refuse_claimed(files: &[&Path]) -> Result<()> {
    consult(&Assignment { action: "", roots: &[], selection: &[], files: files.to_vec() }).map(drop)
}

impl Journal {
    /// Claims the files, or takes up an earlier try of the same run.
    pub fn begin(assignment: &Assignment<'_>) -> Result<Begun> {
        let mut tries_left = 50;
        loop {
            let Survey { earlier, markers, litter } = assignment.survey(None)?;
            litter.iter().for_each(|path| shelf::clear_litter(path));
            if let Some(earlier) = earlier {
                return Self::take_up(assignment, earlier, markers);
            }
            let (run, mut journal) = (RandomState::new().hash_one(std::process::id()), None);
            let claimed = cover(assignment, None, |home, files| match &mut journal {
                None => Self::create(assignment, home, run).map(|made| journal = Some(made)),
                Some(journal) => journal.mark(home, files),
            });
            // Two runs that start at once each see the other here, or at least the later does.
            let refusal = match claimed.map(|uncovered| (uncovered, assignment.survey(Some(run)))) {
                Ok((uncovered, Ok(_))) => return Ok(Begun { journal, standings: None, uncovered }),
                Ok((_, Err(refusal))) => Ok(refusal),
                Err(failure) => Err(failure),
            };
            journal.map_or(Ok(()), Self::remove)?;
            if let (refusal, 0) = (refusal?, tries_left) {
                return Err(refusal);
            }
            tries_left -= 1;
            std::thread::sleep(Duration::from_micros(run % 20_000));
        }
    }

    fn take_up(
        assignment: &Assignment<'_>,
        earlier: Found,
        markers: Vec<PathBuf>,
    ) -> Result<Begun> {
        let Found { home, path, record: surveyed } = earlier;
        let file =
            shelf::take_over(&path).map_err(|error| shelf::failure(&path, Error::Write(error)))?;
        // It may have gone on since the survey, or ended and made way for another.
        let content =
            shelf::read(&path).map_err(|error| shelf::failure(&path, Error::Read(error)))?;
        let (file, record) = match (file, content) {
            (Some(file), Content::Journal(record)) if record.header.run == surveyed.header.run => {
                (file, record)
            }
            _ => return Err(Failure::new("the same in-place run is already at work")),
        };
        let standings = assignment.standings(&home, &path, &record)?;
        // The old markers stay beside the new, so that no file is unclaimed for a moment.
        let mut journal = Self { markers, ..Self::new(record.header.run, &home, path, file) };
        *journal.has_progress.get_mut() = record.has_progress();
        for (&file, &standing) in assignment.files.iter().zip(&standings) {
            let name = name(&home, file);
            if standing == Standing::ToDo && !record.lists(&name) {
                journal.append(&Event::Added(name, Stamp::at(file).unwrap_or_default()))?;
            }
        }
        let synced = journal.file.sync_all();
        synced.map_err(|error| shelf::failure(&journal.path, Error::Write(error)))?;
        let uncovered = cover(assignment, Some(&home), |home, files| journal.mark(home, files))?;
        Ok(Begun { journal: Some(journal), standings: Some(standings), uncovered })
    }

    fn new(run: u64, home: &Path, path: PathBuf, file: File) -> Self {
        let (markers, has_progress, had_setback, had_failure) = Default::default();
        Self {
            run,
            home: home.to_owned(),
            path,
            file,
            markers,
            has_progress,
            had_setback,
            had_failure,
        }
    }

    fn create(assignment: &Assignment<'_>, home: &Path, run: u64) -> io::Result<Self> {
        let files = assignment
            .files
            .iter()
            .map(|file| (name(home, file), Stamp::at(file).unwrap_or_default()))
            .collect();
        let role = Role::Journal { command: command::line(), key: assignment.key(home) };
        let (mut header, (path, mut file)) =
            (Header::new(run, role, files), shelf::create(home, run)?);
        header.own = file.metadata().ok().and_then(|own| Stamp::of(&own).id);
        let mut write = || {
            file.write_all(&serde_json::to_vec(&header)?)?;
            // After a power cut, one file is old or new as a whole. Several need their list.
            if assignment.files.len() > 1 {
                file.sync_all()?;
                let _ = path.parent().map(|folder| File::open(folder)?.sync_all());
            }
            Ok(())
        };
        write().inspect_err(|_: &io::Error| drop(shelf::remove(&path)))?;
        Ok(Self::new(run, home, path, file))
    }

    /// Leaves a marker in `home` for the `files` below it.
    fn mark(&mut self, home: &Path, files: &[&Path]) -> io::Result<()> {
        let files = files.iter().map(|file| (name(home, file), None)).collect();
        let header = Header::new(
            self.run,
            Role::Marker { journal: relative(home, &self.path).into() },
            files,
        );
        let (path, mut file) = shelf::create(home, RandomState::new().hash_one(self.run))?;
        self.markers.push(path);
        file.write_all(&serde_json::to_vec(&header)?)
    }

    /// Has `publish` put the new file in the old one's `place`, with a note before and after.
    pub fn replace(
        &self,
        place: &Path,
        [old, new]: [Stamp; 2],
        publish: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let name = name(&self.home, place);
        self.append(&Event::Replacing { name: name.clone(), old, new })?;
        publish()?;
        self.has_progress.store(true, Relaxed);
        // Without this note, the first still tells.
        let _ = self.append(&Event::Replaced(name));
        Ok(())
    }

    pub fn note_failure(&self, failure: &Failure) {
        self.had_failure.store(true, Relaxed);
        self.had_setback.fetch_or(matches!(failure, Failure::Setback(_)), Relaxed);
    }

    /// Removes the journal, unless the same command has more to do.
    pub fn end(self) -> Result<()> {
        if self.has_progress.load(Relaxed) && self.had_setback.load(Relaxed) {
            say(format_args!(
                "some files are not done yet; this finishes the run: {}",
                command::line()
            ));
            return Ok(());
        }
        if self.has_progress.load(Relaxed) && self.had_failure.load(Relaxed) {
            say("the other files are done; to try the failed ones again, name only them");
        }
        self.remove()
    }

    /// The journal goes last: with that the run has ended.
    fn remove(self) -> Result<()> {
        drop(self.file);
        let remove = |path: &PathBuf| {
            shelf::remove(path).map_err(|error| shelf::failure(path, Error::Write(error)))
        };
        self.markers.iter().try_for_each(remove)?;
        // Once it is gone, nothing may look like a failure: a second try would be a new run.
        remove(&self.path).or_else(|failure| {
            if matches!(self.path.try_exists(), Ok(false)) { Ok(()) } else { Err(failure) }
        })
    }

    fn append(&self, event: &Event) -> Result<()> {
        let written =
            event.to_line().map_err(io::Error::from).and_then(|line| (&self.file).write_all(&line));
        written.map_err(|error| shelf::failure(&self.path, Error::Write(error)))
    }
}

/// Has `place` put something in a home above each file that is not below `covered`, and shows it the
/// files below that home. A home is a folder that was named, if that can be written, or a file's own.
fn cover<'a>(
    assignment: &Assignment<'a>,
    mut covered: Option<&'a Path>,
    mut place: impl FnMut(&Path, &[&Path]) -> io::Result<()>,
) -> Result<Uncovered> {
    let (sorted, first, mut uncovered) = (assignment.sorted(), covered, Uncovered::new());
    let mut named: HashSet<_> = assignment.roots.iter().map(PathBuf::as_path).collect();
    let mut folders =
        Vec::from_iter(BTreeSet::from_iter(sorted.iter().filter_map(|file| file.parent())));
    // The first home gets the journal, so it should not be one that only a link leads to.
    if let Some(at) =
        folders.iter().position(|folder| folder.ancestors().any(|above| named.contains(above)))
    {
        folders.rotate_left(at);
    }
    for folder in folders {
        if [first, covered].into_iter().flatten().any(|home| folder.starts_with(home)) {
            continue;
        }
        let outermost = folder.ancestors().skip(1).filter(|above| named.contains(above)).last();
        for home in outermost.into_iter().chain([folder]) {
            match place(home, below(&sorted, home)) {
                Ok(()) => {
                    covered = Some(home);
                    break;
                }
                Err(error) if may_pass(&error) => {
                    let home = escape::path(home);
                    return Err(Failure::new(format_args!(
                        "{home}: cannot write the run's journal: {error}"
                    )));
                }
                Err(error) if home == folder => _ = uncovered.insert(folder.to_owned(), error),
                Err(_) => _ = named.remove(home),
            }
        }
    }
    Ok(uncovered)
}
