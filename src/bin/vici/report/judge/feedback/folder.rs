//! The folder of feedback files. vici replaces only a file that is still as it wrote it.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vici::escape;

use crate::files::destination::Sink;
use crate::judge::set::decode;
use crate::report::json_line;
use crate::status::{Failure, Result, log};

/// How each file starts.
pub const HEADING: &str = "vici's feedback on ";
const RECORD_NAME: &str = ".vici-feedback.json";
const RECORD_VERSION: u32 = 1;
/// File systems allow a name 255 bytes.
const MAX_STEM_BYTES: usize = 200;
/// vici writes no file as long, so no more of one is read.
const MAX_FILE_BYTES: u64 = 4 << 20;

pub struct FeedbackFolder {
    path: PathBuf,
    record: Record,
    /// The stems in use, in lower case.
    taken: HashSet<String>,
}

/// A stored format.
#[derive(Default, Deserialize, Serialize)]
struct Record {
    version: u32,
    /// The CRC-32 of each file as it was written, by name.
    files: BTreeMap<String, u32>,
}

/// Whether `path` is the feedback of an earlier run in `folder`, or is `folder` and holds only that.
pub fn is_feedback(path: &Path, folder: &Path) -> bool {
    let is_folder = |path: &Path| same_file::is_same_file(path, folder).unwrap_or(false);
    let is_text = |path: &Path| path.extension() == Some("txt".as_ref());
    if !path.is_dir() {
        return is_text(path) && path.parent().is_some_and(is_folder);
    }
    let is_own = |entry: fs::DirEntry| {
        is_text(&entry.path()) || entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    is_folder(path) && fs::read_dir(path).into_iter().flatten().flatten().all(is_own)
}

impl FeedbackFolder {
    /// With no record that can be read, every file in it counts as edited.
    pub fn open(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).map_err(|error| failure(path, error))?;
        let stored = fs::read(path.join(RECORD_NAME)).unwrap_or_default();
        let record = serde_json::from_slice::<Record>(&stored).ok();
        let files = record.filter(|it| it.version == RECORD_VERSION).unwrap_or_default().files;
        let record = Record { version: RECORD_VERSION, files };
        Ok(Self { path: path.to_owned(), record, taken: HashSet::new() })
    }

    /// A stem for the file on a submission, which every file system takes and no other file has.
    pub fn reserve(&mut self, submission: &str) -> Result<String> {
        let mut base = submission.replace(['/', '\\', ':', '*', '?', '"', '<', '>', '|'], "_");
        while base.len() > MAX_STEM_BYTES {
            base.pop();
        }
        // The file would be hidden, and so not be handed back.
        if base.starts_with('.') {
            base.insert(0, '_');
        }
        let mut stem = base.clone();
        let mut copies = 1;
        while !self.taken.insert(stem.to_lowercase()) {
            copies += 1;
            stem = format!("{base} ({copies})");
        }
        let name = format!("{stem}.txt");
        if self.read(&name)?.is_some_and(|old| !was_feedback(&old)) {
            return Err(failure(
                &self.path.join(name),
                "the file is there, and holds something else",
            ));
        }
        Ok(stem)
    }

    /// If the file has been edited it stays, and feedback that has changed goes beside it.
    pub fn write(&mut self, stem: &str, text: &str) -> Result<()> {
        let sum = checksum(text.as_bytes());
        let mut edited: Option<String> = None;
        let mut stem = stem.to_owned();
        loop {
            let name = format!("{stem}.txt");
            let written = self.record.files.get(&name).copied();
            let old = self.read(&name)?.map(|old| checksum(&old));
            if old.is_none() || old == written || old == Some(sum) {
                let path = self.path.join(&name);
                Sink::print(Some(&path), text.as_bytes())?;
                self.record.files.insert(name, sum);
                if let Some(edited) = edited {
                    let [edited, new] = [&self.path.join(edited), &path].map(|it| escape::path(it));
                    log(format_args!("{edited} was edited, so the new feedback is in {new}"));
                }
                return Ok(());
            } else if written == Some(sum) && !self.has_newer(&stem) {
                return Ok(());
            }
            edited = Some(name);
            stem = self.newer(&stem);
        }
    }

    pub fn finish(&self) -> Result<()> {
        Sink::print(Some(&self.path.join(RECORD_NAME)), json_line(&self.record)?.as_bytes())
    }

    /// The stem of the file beside an edited one.
    fn newer(&self, stem: &str) -> String {
        let mut newer = format!("{stem} (new)");
        while self.taken.contains(&newer.to_lowercase()) {
            newer += " (new)";
        }
        newer
    }

    fn has_newer(&self, stem: &str) -> bool {
        self.path.join(self.newer(stem) + ".txt").exists()
    }

    /// `None` if there is no such file. Anything but a regular one reads as empty.
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.path.join(name);
        let mut bytes = Vec::new();
        let read = fs::symlink_metadata(&path).and_then(|metadata| {
            if metadata.is_file() {
                File::open(&path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
            }
            Ok(())
        });
        match read {
            Ok(()) => Ok(Some(bytes)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failure(&path, error)),
        }
    }
}

/// Whether a file has a trace of what vici writes, however it was edited and saved.
fn was_feedback(bytes: &[u8]) -> bool {
    let text = decode(bytes).unwrap_or_default();
    [HEADING, "Verdict: "]
        .iter()
        .any(|trace| memchr::memmem::find(&text, trace.as_bytes()).is_some())
}

fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

fn failure(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::new(format!("--feedback: {}: {cause}", escape::path(path)))
}
