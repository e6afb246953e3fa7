//! Chooses the source that starts a submission's program.

use std::path::Path;

use vici::escape;

use super::source::Source;
use crate::glob::{Glob, with_folders};
use crate::judge::program::Style;
use crate::judge::{Error, Result};

/// The pattern of `--entry`, which matches at any depth of a submission.
pub struct EntryGlob(Glob);

/// What decides which sources are programs.
#[derive(Clone, Copy, Default)]
pub struct EntryRule<'a> {
    /// The name of the problem, if a function may answer it.
    pub problem: Option<&'a str>,
    /// `None` to guess it.
    pub style: Option<Style>,
    pub glob: Option<&'a EntryGlob>,
}

impl EntryGlob {
    pub fn new(glob: &str) -> Result<Self> {
        let at_any_depth = format!("**/{}", glob.trim_start_matches("./").trim_start_matches('/'));
        let glob = Glob::new(&at_any_depth);
        glob.map(Self).map_err(|error| Error::Failed(format!("--entry: {error}")))
    }
}

impl EntryRule<'_> {
    pub fn matches(&self, path: &Path) -> bool {
        let Some(EntryGlob(glob)) = self.glob else { return true };
        with_folders(path, false).any(|(path, is_folder)| glob.matches(path, is_folder))
    }

    /// The indices of the sources that may start the program. A lone source does, whatever it holds.
    pub(super) fn programs(&self, sources: &[Source]) -> Vec<usize> {
        let mut indices: Vec<usize> = (0..sources.len()).collect();
        indices.retain(|&index| self.matches(&sources[index].path));
        if indices.len() > 1 {
            let candidates: Vec<&Source> = sources.iter().filter(|it| !it.is_test()).collect();
            indices.retain(|&index| self.is_program(&sources[index], &candidates));
        }
        indices
    }

    /// The index of the one program.
    pub(super) fn choose(&self, sources: &[Source]) -> Result<usize> {
        let cause = match self.programs(sources)[..] {
            [index] => return Ok(index),
            [] if sources.is_empty() => {
                "nothing to build: no file is in a known language; see --languages".into()
            }
            [] if self.glob.is_some() => "nothing to build: no program matches --entry".into(),
            [] => "nothing to build: no source has a main function".into(),
            ref several @ [first, second, ..] => format!(
                "{} programs, such as {} and {}; choose with --entry",
                several.len(),
                escape::path(&sources[first].path),
                escape::path(&sources[second].path),
            ),
        };
        Err(Error::Unsupported(cause))
    }

    fn is_program(&self, source: &Source, importers: &[&Source]) -> bool {
        let is_imported = || importers.iter().any(|other| other.imports(source));
        let can_be_started = || match source.language.main {
            Some(_) => source.has_main(),
            None => source.has_main_guard() || (source.stem != "__init__" && !is_imported()),
        };
        let fits_style = match self.style {
            Some(Style::Function) => source.has_function(self.problem),
            Some(Style::Program) => can_be_started(),
            None => source.has_function(self.problem) || can_be_started(),
        };
        fits_style && !source.is_test() && !source.uncommented.trim().is_empty()
    }
}
