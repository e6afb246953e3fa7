//! Reads a journal, and tells from it where each file stands.

use std::collections::{HashMap, HashSet};

use super::format::{Event, Header, VERSION, boot, starts_like_one};
use crate::files::stamp::{Id, Stamp};

/// What a file with a journal's name holds.
pub enum Content {
    Journal(Box<Record>),
    /// Its header is not whole, so its run has touched nothing.
    Unborn,
    /// It is somebody's own file.
    Foreign,
    /// It is damaged, or from a later release.
    Unreadable,
}

impl Content {
    pub fn parse(bytes: &[u8]) -> Self {
        if !starts_like_one(bytes) {
            return Self::Foreign;
        }
        let mut lines = bytes.split(|&byte| byte == b'\n');
        match serde_json::from_slice::<Header>(lines.next().unwrap_or_default()) {
            Ok(header) if header.vici_journal == VERSION => Self::Journal(Box::new(Record::new(
                header,
                lines.filter_map(|line| serde_json::from_slice(line).ok()),
            ))),
            Err(error) if error.is_eof() && lines.next().is_none() => Self::Unborn,
            _ => Self::Unreadable,
        }
    }
}

/// Where a file stands when a run is taken up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    ToDo,
    Done,
    /// It was done, and another program has written to it.
    ChangedSince,
    /// Another program has put it there, and may have made it from one of our results.
    Unknown,
}

/// The last that a journal says of a file.
#[derive(Clone, Copy)]
enum Step {
    Listed(Option<Stamp>),
    Replacing { old: Stamp, new: Stamp },
    Replaced(Option<Stamp>),
}

/// A journal with its events played through.
pub struct Record {
    pub header: Header,
    steps: HashMap<String, Step>,
    /// The files that the run has made, to know one that has been renamed since.
    results: HashSet<Id>,
    /// The same by size and time, to know a copy.
    likenesses: HashSet<(u64, Option<u64>)>,
    may_lack_events: bool,
}

impl Record {
    fn new(mut header: Header, events: impl Iterator<Item = Event>) -> Self {
        let listed = header.files.drain(..).map(|(name, stamp)| (name, Step::Listed(stamp)));
        let mut steps: HashMap<_, _> = listed.collect();
        let (mut results, mut likenesses) = (HashSet::new(), HashSet::new());
        for event in events {
            let (name, step) = match event {
                Event::Added(name, stamp) => (name, Step::Listed(stamp)),
                Event::Replacing { name, old, new } => {
                    results.extend(new.id.filter(|id| id.born.is_some()));
                    likenesses.insert((new.len, new.modified));
                    (name, Step::Replacing { old, new })
                }
                Event::Replaced(name) => match steps.get(&name) {
                    Some(&Step::Replacing { new, .. }) => (name, Step::Replaced(Some(new))),
                    _ => (name, Step::Replaced(None)),
                },
            };
            steps.insert(name, step);
        }
        let may_lack_events = header.boot.is_none() || header.boot != boot();
        Self { header, steps, results, likenesses, may_lack_events }
    }

    pub fn lists(&self, name: &str) -> bool {
        self.steps.contains_key(name)
    }

    /// Whether any file may have been replaced.
    pub fn has_progress(&self) -> bool {
        self.may_lack_events || !self.likenesses.is_empty()
    }

    /// The standing of each file that is there now, by its name. `own` is the journal's file today.
    pub fn standings(&self, files: &[(String, Option<Stamp>)], own: Option<Id>) -> Vec<Standing> {
        let is_copy = own.is_none() || own != self.header.own;
        let known: Vec<_> = files
            .iter()
            .map(|(name, now)| now.and_then(|now| self.known(name, now, is_copy)))
            .collect();
        // If a result has gone or changed, a stranger may be made from it, as by gzip or logrotate.
        let is_touched = |step: &&Step| !matches!(step, Step::Listed(_));
        let intact = files.iter().zip(&known).filter(|((name, _), standing)| {
            self.steps.get(name).filter(is_touched).is_some()
                && matches!(standing, Some(Standing::Done | Standing::ToDo))
        });
        let is_disturbed = intact.count() < self.steps.values().filter(is_touched).count();
        let of_stranger = |name: &str, now: Stamp| {
            let may_be_ours = is_disturbed
                || self.likenesses.contains(&(now.len, now.modified))
                || (self.may_lack_events && self.lists(name));
            if may_be_ours { Standing::Unknown } else { Standing::ToDo }
        };
        // Whoever opens a file that is gone will say so.
        let or_else = |(name, now): &(String, Option<Stamp>)| {
            now.map_or(Standing::ToDo, |now| of_stranger(name, now))
        };
        files
            .iter()
            .zip(known)
            .map(|(file, known)| known.unwrap_or_else(|| or_else(file)))
            .collect()
    }

    /// The standing of the file that is `now` under this name, unless it is a stranger to the journal.
    fn known(&self, name: &str, now: Stamp, is_copy: bool) -> Option<Standing> {
        use Standing::{ChangedSince, Done, ToDo, Unknown};
        Some(match self.steps.get(name).copied() {
            Some(Step::Replacing { old, .. } | Step::Listed(Some(old)))
                if old.is_same_file(now) =>
            {
                ToDo
            }
            Some(Step::Replacing { new, .. } | Step::Replaced(Some(new)))
                if new.is_same_file(now) =>
            {
                if new.is_alike(now) {
                    Done
                } else {
                    ChangedSince
                }
            }
            _ if now.id.is_some_and(|id| self.results.contains(&id)) => Done,
            Some(Step::Replaced(Some(new)))
                if new.is_alike(now) || (is_copy && new.len == now.len) =>
            {
                Done
            }
            Some(Step::Replacing { old, new }) if old.is_alike(now) != new.is_alike(now) => {
                if new.is_alike(now) { Done } else { ToDo }
            }
            Some(Step::Replacing { .. } | Step::Replaced(_)) => Unknown,
            Some(Step::Listed(Some(old))) if old.is_alike(now) => ToDo,
            Some(Step::Listed(_)) | None => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Version 1, as it is on disk. The boot is no system's, and the last line was cut short.
    const STORED: &str = r#"{"vici_journal":1,"run":7,"role":{"journal":{"command":"vici caesar 1 -i .","key":{"action":"a","roots":[""],"selection":[]}}},"boot":"gone","own":{"inode":9,"born":1},"files":[["done",null],["flying",null],["waiting",{"id":{"inode":3,"born":1},"len":5,"modified":1}]]}
{"replacing":{"name":"done","old":{"id":{"inode":1,"born":1},"len":5,"modified":1},"new":{"id":{"inode":11,"born":2},"len":5,"modified":2}}}
{"replaced":"done"}
{"added":["late",null]}
{"replacing":{"name":"flying","old":{"id":{"inode":2,"born":1},"len":5,"modified":1},"new":{"id":{"inode":12,"born":2},"len":5,"modified":2}}}
{"replaced":"fly"#;

    #[test]
    fn a_stored_journal_tells_where_each_file_stands() {
        let Content::Journal(record) = Content::parse(STORED.as_bytes()) else { panic!() };
        let stamp = |inode, time| Stamp {
            id: Some(Id { inode, born: Some(time) }),
            len: 5,
            modified: Some(time),
        };
        let (same, copied) = (stamp(9, 1).id, stamp(99, 9).id);
        for (name, now, own, standing) in [
            ("done", stamp(11, 2), same, Standing::Done),
            ("done", stamp(50, 9), same, Standing::Unknown),
            ("done", stamp(50, 9), copied, Standing::Done),
            ("done", Stamp { len: 9, ..stamp(50, 9) }, copied, Standing::Unknown),
            ("done", Stamp { len: 9, ..stamp(11, 2) }, same, Standing::ChangedSince),
            ("a copy of done", stamp(50, 2), same, Standing::Unknown),
            ("done.renamed", stamp(11, 2), same, Standing::Done),
            ("reuses the inode", stamp(11, 9), same, Standing::ToDo),
            ("flying", stamp(2, 1), same, Standing::ToDo),
            ("flying", stamp(12, 2), same, Standing::Done),
            ("flying", stamp(50, 1), copied, Standing::ToDo),
            ("flying", stamp(50, 2), copied, Standing::Done),
            ("flying", stamp(50, 9), same, Standing::Unknown),
            ("waiting", stamp(3, 1), same, Standing::ToDo),
            ("waiting", stamp(50, 9), same, Standing::Unknown),
        ] {
            let intact = [("done", stamp(11, 2)), ("flying", stamp(2, 1))]
                .into_iter()
                .filter(|file| file.0 != name);
            let files: Vec<_> = [(name, now)]
                .into_iter()
                .chain(intact)
                .map(|(name, now)| (name.into(), Some(now)))
                .collect();
            assert_eq!(record.standings(&files, own)[0], standing, "{name} {now:?}");
        }
        assert!(record.lists("late") && !record.lists("fly"));
    }

    #[test]
    fn a_part_of_a_header_is_unborn_and_a_later_version_is_unreadable() {
        let header = STORED.lines().next().unwrap();
        for len in 0..header.len() {
            assert!(matches!(Content::parse(&header.as_bytes()[..len]), Content::Unborn), "{len}");
        }
        let later = STORED.replacen(":1,", ":2,", 1);
        assert!(matches!(Content::parse(later.as_bytes()), Content::Unreadable));
        assert!(matches!(Content::parse(b"my diary"), Content::Foreign));
    }
}
