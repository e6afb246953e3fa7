//! Each language's toolchain, which is found and tried once, when a source first needs it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use vici::escape;

use super::access::Access;
use super::{Language, Languages};
use crate::judge::run::{CommandLine, Runner, Skeleton};
use crate::judge::{Error, Result};
use crate::lock;

#[derive(Default)]
pub struct Toolchain {
    /// `None` if programs are not confined.
    pub access: Option<Access>,
    /// What the probe's build left in its cache. Confined builds share none, so each starts with a
    /// copy of this, and Go need not compile its library for every submission.
    pub cache: Option<Skeleton>,
}

pub struct Toolchains {
    /// By language.
    tried: HashMap<String, OnceLock<Result<Toolchain>>>,
    /// The canonical paths that no confined program may read.
    private: Mutex<BTreeSet<PathBuf>>,
}

impl Toolchain {
    pub fn apply(&self, command: &mut CommandLine) {
        if let Some(access) = &self.access {
            access.apply(command);
        }
    }
}

impl Toolchains {
    pub fn new(languages: &Languages) -> Self {
        let tried = languages.0.iter().map(|language| (language.name.clone(), OnceLock::new()));
        Self { tried: tried.collect(), private: Mutex::default() }
    }

    /// From now on it is an error if a confined program could read any of `paths`.
    pub fn keep_private<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        lock(&self.private).extend(paths.into_iter().filter_map(|path| path.canonicalize().ok()));
        self.check_privacy(&Access::system())
    }

    /// `probe` tries the toolchain, and returns its cache.
    pub(super) fn get(
        &self,
        language: &Language,
        runner: &Runner,
        probe: impl FnOnce(&Toolchain) -> Result<Option<Skeleton>>,
    ) -> Result<&Toolchain> {
        let tried = self.tried[&language.name].get_or_init(|| {
            let mut toolchain = Toolchain::default();
            if runner.is_confining() {
                toolchain.access.insert(Access::system()).add_language(language, runner)?;
            }
            toolchain.cache = probe(&toolchain)?;
            Ok(toolchain)
        });
        let toolchain = tried.as_ref().map_err(Error::clone)?;
        toolchain.access.iter().try_for_each(|access| self.check_privacy(access))?;
        Ok(toolchain)
    }

    /// For a script, which may call any language that is installed.
    pub(super) fn all(&self, languages: &Languages, runner: &Runner) -> Result<Toolchain> {
        if !runner.is_confining() {
            return Ok(Toolchain::default());
        }
        let mut access = Access::system();
        for language in &languages.0 {
            match access.add_language(language, runner) {
                Ok(()) | Err(Error::Unsupported(_)) => {}
                Err(error) => return Err(error),
            }
        }
        self.check_privacy(&access)?;
        Ok(Toolchain { access: Some(access), cache: None })
    }

    fn check_privacy(&self, access: &Access) -> Result<()> {
        let private = lock(&self.private);
        for folder in &access.readable {
            let next = private.range(folder.clone()..).next();
            if let Some(private) = next.filter(|private| private.starts_with(folder)) {
                return Err(Error::Exposed(format!(
                    "{} lies inside {}, which every program may read; move it, or pass --no-sandbox",
                    escape::path(private),
                    escape::path(folder),
                )));
            }
        }
        Ok(())
    }
}
