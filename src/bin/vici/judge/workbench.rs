//! What builds and runs programs, for every problem that a command judges.

use std::path::Path;
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};
use vici::Options;

use super::language::{Builder, Languages, Role, Toolchains};
use super::run::{Limits, Runner, Sandbox};
use super::set::config::ToolLimits;
use super::set::{Case, Location, Set};
use super::{Error, Result};

/// For a checker or a validator, unless the set has a limit.
const TOOL_TIME: Duration = Duration::from_secs(20);
const TOOL_OUTPUT: usize = 8 << 20;

pub struct Workbench {
    pub options: Options,
    pub languages: Languages,
    pub pool: ThreadPool,
    pub runner: Runner,
    toolchains: Toolchains,
}

impl Workbench {
    /// Its temporary folder is made in `parent`, and `languages` is the user's table. A program's stack
    /// may grow to `memory_limit`. With no `sandbox`, programs are not confined.
    pub fn new(
        parent: &Path,
        languages: Option<&Path>,
        options: Options,
        memory_limit: Option<u64>,
        sandbox: Option<Sandbox>,
    ) -> Result<Self> {
        let languages = Languages::load(languages)?;
        let runner = Runner::new(parent, memory_limit, sandbox).map_err(|error| {
            Error::for_path(parent, format_args!("cannot make a folder: {error}"))
        })?;
        let pool = ThreadPoolBuilder::new().num_threads(options.thread_count()).build();
        let pool =
            pool.map_err(|error| Error::Failed(format!("cannot start a thread: {error}")))?;
        let toolchains = Toolchains::new(&languages);
        let workbench = Self { options, languages, pool, runner, toolchains };
        workbench.keep_private([workbench.runner.scratch()])?;
        Ok(workbench)
    }

    /// Fails if confined programs can read any of `paths`, and has a language fail whose programs could.
    pub fn keep_private<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        if self.runner.is_confining() { self.toolchains.keep_private(paths) } else { Ok(()) }
    }

    /// As [`Self::keep_private`]. A set may lie in a zip, and a case may be a link that leads out of it.
    pub fn keep_set_private(&self, set: &Set) -> Result<()> {
        let case_files = set.cases.iter().flat_map(Case::files).map(Location::path);
        self.keep_private(case_files.chain(set.path.ancestors().find(|path| path.exists())))
    }

    /// With no rule or limit but vici's.
    pub fn builder(&self, role: Role) -> Builder<'_> {
        Builder { role, ..Builder::new(&self.languages, &self.toolchains, &self.runner) }
    }

    /// For a run of a checker or a validator.
    pub fn tool_limits(&self, set: ToolLimits) -> Limits {
        let memory = set.memory.or(self.runner.default_memory());
        Limits::new(set.time.unwrap_or(TOOL_TIME), memory, set.output.unwrap_or(TOOL_OUTPUT))
    }
}
