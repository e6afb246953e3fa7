//! The journal of a run that replaces its inputs. With it the same command finishes a run that was
//! cut short, and the opposite command undoes it.
//!
//! It lists the run's files before any is touched. Before a new file takes an old one's place, it
//! notes which file each is. So wherever a run ends, what is under a name tells whether that was done.
//! Each later try replaces the journal with one that lists the files as they then stand.
//!
//! It lies in a folder above its files, where any other run on them will look. If they are in several
//! such folders, the others get a *marker*: a journal that only claims its files.

mod command;
mod format;
mod record;
mod shelf;
mod standing;
mod survey;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use format::{Event, Header, Role};
use shelf::Found;
pub use shelf::is_journal;
use standing::Assessment;
pub use standing::Standing;
pub use survey::{Action, Assignment};
use survey::{Survey, below, name, relative};
use vici::{Error, escape};

use super::stamp::Stamp;
use crate::lock;
use crate::status::{Failure, Result, is_transient, say};

pub struct Journal {
    run: u64,
    home: PathBuf,
    path: PathBuf,
    file: Mutex<File>,
    markers: Vec<PathBuf>,
    is_undo: bool,
    /// Some file is left alone that must not simply be tried again.
    has_doubts: bool,
    /// Some file is done, or there was an earlier try.
    has_progress: AtomicBool,
    /// Some file failed for a reason that may pass, such as a full disk.
    had_setback: AtomicBool,
    had_failure: AtomicBool,
}

pub struct Begun {
    pub journal: Option<Journal>,
    pub resumed: Option<Resumed>,
    pub uncovered: Uncovered,
}

/// How a run goes on from an earlier try that was cut short.
pub struct Resumed {
    /// Where each file stands.
    pub standings: Vec<Standing>,
    /// The results that were not found, as escaped paths.
    pub lost: Vec<String>,
    pub is_undo: bool,
}

impl Resumed {
    fn new(assignment: &Assignment<'_>, earlier: &Found, assessment: &Assessment) -> Self {
        let home = escape::path(&earlier.home.join(""));
        let is_reversed = assignment.reverses(earlier) == Some(true);
        Self {
            standings: assessment.standings.clone(),
            lost: assessment.lost.iter().map(|name| format!("{home}{name}")).collect(),
            is_undo: earlier.record.header.is_undo != is_reversed,
        }
    }
}

/// The folders whose files must be left alone, each with why it can have no journal.
type Uncovered = HashMap<PathBuf, io::Error>;

/// How the run would go on, if an earlier try was cut short. Nothing is written.
pub fn consult(assignment: &Assignment<'_>) -> Result<Option<Resumed>> {
    let survey = assignment.survey(None, &assignment.stamps()?)?;
    let Some(earlier) = survey.earlier else { return Ok(None) };
    if shelf::is_live(&earlier.path) {
        return Err(at_work());
    }
    Ok(Some(Resumed::new(assignment, &earlier, &assignment.assess(&earlier)?)))
}

/// Fails if a run that has not ended claims any of `files`.
pub fn refuse_claimed(files: Vec<&Path>) -> Result<()> {
    let action = &Action::default();
    let assignment = Assignment {
        action,
        roots: &[],
        selection: &[],
        has_indirect_path: false,
        out_dir: None,
        keep_times: false,
        files,
    };
    consult(&assignment).map(drop)
}

impl Journal {
    /// Claims the files, or takes up an earlier try of the same run.
    pub fn begin(assignment: &Assignment<'_>) -> Result<Begun> {
        let mut tries_left = 50;
        loop {
            // Stamps come first. A run that ends just before the survey would else have its results
            // listed as originals.
            let stamps = assignment.stamps()?;
            let Survey { earlier, markers, rivals, litter } = assignment.survey(None, &stamps)?;
            litter.iter().for_each(|path| shelf::clear_litter(path));
            if let Some(earlier) = earlier {
                return Self::take_up(assignment, earlier, markers, rivals);
            }
            let run = RandomState::new().hash_one(std::process::id());
            let mut journal = None;
            let claimed = cover(assignment, None, |home, files| match &mut journal {
                None => Self::create(assignment, &stamps, home, run).map(|it| journal = Some(it)),
                Some(journal) => journal.mark(home, files),
            });
            // Two runs that start at once each see the other here, or at least the later does.
            let refusal = match claimed.map(|it| (it, assignment.survey(Some(run), &stamps))) {
                Ok((uncovered, Ok(_))) => return Ok(Begun { journal, resumed: None, uncovered }),
                Ok((_, Err(refusal))) => Ok(refusal),
                Err(failure) => Err(failure),
            };
            journal.as_ref().map_or(Ok(()), Self::remove)?;
            if let (refusal, 0) = (refusal?, tries_left) {
                return Err(refusal);
            }
            tries_left -= 1;
            std::thread::sleep(Duration::from_micros(run % 20_000));
        }
    }

    fn take_up(
        assignment: &Assignment<'_>,
        mut earlier: Found,
        markers: Vec<PathBuf>,
        rivals: Vec<Found>,
    ) -> Result<Begun> {
        let _locked = shelf::take_over(&mut earlier)?.ok_or_else(at_work)?;
        rivals.into_iter().try_for_each(clear_rival)?;
        let assessment = assignment.assess(&earlier)?;
        let resumed = Resumed::new(assignment, &earlier, &assessment);
        let Found { home, path, record } = earlier;
        let run = record.header.run;
        let mut header = Header::new(run, assignment.role(&home), assessment.originals);
        header.results = assessment.results;
        header.is_undo = resumed.is_undo;
        let file = shelf::replace(&path, &mut header)
            .map_err(|error| shelf::failure(&path, Error::Write(error)))?;
        let mut journal = Self {
            // The old markers stay beside the new, so that no file is unclaimed for a moment.
            markers,
            is_undo: resumed.is_undo,
            has_doubts: assessment.has_doubts,
            has_progress: AtomicBool::new(true),
            ..Self::new(run, &home, path, file)
        };
        let uncovered = cover(assignment, Some(&home), |home, files| journal.mark(home, files))?;
        Ok(Begun { journal: Some(journal), resumed: Some(resumed), uncovered })
    }

    fn new(run: u64, home: &Path, path: PathBuf, file: File) -> Self {
        Self {
            run,
            home: home.to_owned(),
            path,
            file: Mutex::new(file),
            markers: Vec::new(),
            is_undo: false,
            has_doubts: false,
            has_progress: AtomicBool::new(false),
            had_setback: AtomicBool::new(false),
            had_failure: AtomicBool::new(false),
        }
    }

    fn create(
        assignment: &Assignment<'_>,
        stamps: &[Option<Stamp>],
        home: &Path,
        run: u64,
    ) -> io::Result<Self> {
        let names = assignment.files.iter().map(|file| name(home, file));
        let files = names.zip(stamps.iter().copied()).collect();
        let mut header = Header::new(run, assignment.role(home), files);
        // After a power cut, one file is old or new as a whole. Several need their list.
        let sync = assignment.files.len() > 1;
        let (path, file) = shelf::create(home, &mut header, sync)?;
        Ok(Self::new(run, home, path, file))
    }

    /// Leaves a marker in `home` for the `files` below it.
    fn mark(&mut self, home: &Path, files: &[&Path]) -> io::Result<()> {
        let files = files.iter().map(|file| (name(home, file), None)).collect();
        let role = Role::Marker { journal: relative(home, &self.path).into() };
        let (path, _) = shelf::create(home, &mut Header::new(self.run, role, files), false)?;
        self.markers.push(path);
        Ok(())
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
        self.had_setback.fetch_or(matches!(failure, Failure::Transient(_)), Relaxed);
    }

    /// Removes the journal, unless the same command has more to do. The process must then exit at
    /// once: a kill after this would look like a run that was cut short.
    pub fn end(&self) -> Result<()> {
        let has_progress = self.has_progress.load(Relaxed);
        let had_setback = self.had_setback.load(Relaxed);
        if has_progress && had_setback {
            let what = if self.is_undo { "undo" } else { "run" };
            let command = command::line();
            say(format_args!("some files are not done yet; this finishes the {what}: {command}"));
            return Ok(());
        }
        if has_progress && self.had_failure.load(Relaxed) {
            say(match self.has_doubts {
                true => "the other files are done, and the same command would now shift them again",
                false => "the other files are done; to try the failed ones again, name only them",
            });
        } else if had_setback {
            say("no file was replaced, so there is nothing to undo");
        }
        self.remove()
    }

    /// The journal goes last: with that the run has ended. It stays open, because freeing it is slow.
    fn remove(&self) -> Result<()> {
        self.markers.iter().try_for_each(|marker| remove(marker))?;
        // Once it is gone, nothing may look like a failure: a second try would be a new run.
        remove(&self.path).or_else(|failure| {
            if matches!(self.path.try_exists(), Ok(false)) { Ok(()) } else { Err(failure) }
        })
    }

    fn append(&self, event: &Event) -> Result<()> {
        let line = event.to_line().map_err(io::Error::from);
        let written = line.and_then(|line| lock(&self.file).write_all(&line));
        written.map_err(|error| shelf::failure(&self.path, Error::Write(error)))
    }
}

/// Removes the journal and the markers of a run that has touched no file.
fn clear_rival(mut rival: Found) -> Result<()> {
    let _locked = shelf::take_over(&mut rival)?.ok_or_else(at_work)?;
    if rival.record.has_progress {
        return Err(at_work());
    }
    let files: Vec<_> = rival.record.names.keys().map(|name| rival.home.join(name)).collect();
    let (found, _) = shelf::find(files.iter().filter_map(|file| file.parent()))?;
    for Found { path, record, .. } in found {
        let is_marker = matches!(record.header.role, Role::Marker { .. });
        if is_marker && record.header.run == rival.record.header.run {
            remove(&path)?;
        }
    }
    remove(&rival.path)
}

fn remove(path: &Path) -> Result<()> {
    shelf::remove(path).map_err(|error| shelf::failure(path, Error::Write(error)))
}

fn at_work() -> Failure {
    Failure::new("the same in-place run is already at work")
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
                Err(error) if is_transient(&error) => {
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
