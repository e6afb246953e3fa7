//! A run's request, as its journal stores it and as a person would type it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vici::escape;

use super::format::{base_of, relative};
use crate::files::request::{Cipher, Request};
use crate::shell;

/// Its paths start from the journal's base.
#[derive(Clone, Serialize, Deserialize)]
pub struct Command {
    #[serde(flatten)]
    pub cipher: Cipher,
    pub raw: bool,
    pub keep_times: bool,
    pub shard: Option<String>,
    pub excludes: Vec<String>,
    pub paths: Vec<OsString>,
}

impl Command {
    /// What a journal in `base` stores of a `request` with these canonical `roots`.
    pub fn new(request: &Request, roots: &[PathBuf], base: &Path) -> Self {
        Self {
            cipher: request.cipher.clone(),
            raw: request.raw,
            keep_times: request.keep_times,
            shard: request.shard.map(|shard| shard.to_string()),
            excludes: request.excludes.globs.clone(),
            paths: roots.iter().map(|root| relative(base, root).into()).collect(),
        }
    }

    /// Whether this goes the other way than the `stored` command. `None` if that is another run's.
    pub fn reverses(&self, stored: &Self) -> Option<bool> {
        // Versions 1 and 2 stored their paths escaped.
        let escaped = self.paths.iter().map(|path| escape::path(path.as_ref()).into());
        let stored_paths = BTreeSet::from_iter(stored.paths.iter().cloned());
        let has_same_paths = stored_paths == self.paths.iter().cloned().collect()
            || stored_paths == escaped.collect();
        if !has_same_paths || self.settings() != stored.settings() {
            return None;
        }
        let shift = self.cipher.shift();
        match (stored.cipher.shift() == shift, stored.cipher.shift() == shift.inverse()) {
            (true, true) => Some(self.cipher.decode != stored.cipher.decode),
            (false, false) => None,
            (_, is_opposite) => Some(is_opposite),
        }
    }

    /// All else that decides the result.
    fn settings(&self) -> impl PartialEq + '_ {
        (&self.cipher.encoding, self.raw, self.keep_times, &self.shard, &self.excludes)
    }

    /// The three ways out of a try that has not ended.
    pub fn advice(&self, journal: &Path, markers: &[PathBuf], is_undo: bool) -> String {
        let [same, opposite] = [false, true].map(|flip| self.line(base_of(journal), flip));
        let (what, reverse) = match is_undo {
            false => ("run", "undoes it"),
            true => ("undo", "finishes the run instead"),
        };
        let mut accept = vec!["rm".into(), journal.into()];
        accept.extend(markers.iter().map(OsString::from));
        let accept = shell::line(&accept);
        format!(
            "This finishes the {what}:\n  {same}\nthis {reverse}:\n  {opposite}\n\
             and this accepts the files as they stand:\n  {accept}"
        )
    }

    fn line(&self, base: &Path, flip: bool) -> String {
        let Cipher { places, decode, printable, digits, ref encoding, binary } = self.cipher;
        let flags = [
            (decode != flip).then(|| "--decode".into()),
            printable.then(|| "--alphabet=printable".into()),
            (digits != 0).then(|| format!("--digits={digits}")),
            (encoding != "auto").then(|| format!("--encoding={encoding}")),
            binary.then(|| "--binary".into()),
            self.raw.then(|| "--raw".into()),
            self.keep_times.then(|| "--keep-times".into()),
            self.shard.as_ref().map(|shard| format!("--shard={shard}")),
        ];
        let excludes = self.excludes.iter().map(|glob| format!("--exclude={glob}"));
        let mut words = vec![shell::own_program(), "caesar".into(), places.to_string().into()];
        words.extend(flags.into_iter().flatten().chain(excludes).map(OsString::from));
        words.push("--in-place".into());
        words.extend(self.paths.iter().map(|path| base.join(path).into()));
        shell::line(&words)
    }
}
