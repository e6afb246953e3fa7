//! Tries a toolchain on a trivial program, so that no submission is blamed for a broken one.

use std::path::PathBuf;

use walkdir::WalkDir;

use super::build::Builder;
use super::project::Project;
use super::source::Source;
use super::toolchain::Toolchain;
use super::{Language, compile};
use crate::judge::program::BuildDir;
use crate::judge::run::{Skeleton, Termination};
use crate::judge::set::{Location, Sources};
use crate::judge::{Error, Result};

impl Builder<'_> {
    /// Builds and runs the language's probe. Returns what the build has cached.
    pub(super) fn probe(
        &self,
        language: &Language,
        toolchain: &Toolchain,
    ) -> Result<Option<Skeleton>> {
        if language.probe.is_empty() {
            return Ok(None);
        }
        let extension = &language.extensions[0];
        let path = PathBuf::from(format!("probe.{extension}"));
        let entry = Source::new(&path, language.probe.clone().into(), language, extension);
        let file = Location::Memory(entry.bytes.clone());
        let project = Project { entry, modules: Vec::new(), files: vec![(path, file.clone())] };
        let builder = Builder::new(self.languages, self.toolchains, self.runner);
        let try_it = || {
            let program = builder.build_project(&project, &Sources::File(file), toolchain)?;
            let limits = compile::limits(Some(language), builder.limits);
            let run = self.runner.run(&program.command, b"", limits);
            let run = run.map_err(|error| Error::cannot_run(&program.command, &error))?;
            Err(Error::Unsupported(match run.termination {
                Termination::Exited(status) if status.success() => return Ok(program),
                Termination::Exited(status) => program.describe_crash(status, &run.output.stderr),
                Termination::Stopped(stop) => format!("it was {stop}"),
            }))
        };
        let program = try_it().map_err(|error| {
            let place = if toolchain.access.is_some() { "in the sandbox" } else { "here" };
            let name = &language.name;
            Error::Unsupported(format!("even a trivial {name} program fails {place}: {error}"))
        })?;
        Ok(program.build_dir.map(into_cache))
    }
}

/// The cache of a build whose `HOME` was its folder.
fn into_cache(dir: BuildDir) -> Skeleton {
    let folder = dir.folder;
    let entries = WalkDir::new(folder.path().join(BuildDir::CACHE)).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let files = files.filter_map(|file| Some(file.path().strip_prefix(folder.path()).ok()?.into()));
    Skeleton { files: files.collect(), folder }
}
