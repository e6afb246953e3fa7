//! A command to run, with where it runs and what it may read.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::Skeleton;

/// A command line, which no shell reads. Unlike a `Command`, threads can share and clone it.
#[derive(Clone, Default)]
pub struct CommandLine {
    pub program: OsString,
    pub args: Vec<OsString>,
    /// Added to vici's environment. A confined program inherits none.
    pub env: BTreeMap<String, OsString>,
    pub work_dir: WorkDir,
    /// What it may read besides its working folder, if it is confined.
    pub readable: Vec<PathBuf>,
    /// It is the user's own, and is never confined.
    pub is_trusted: bool,
}

/// The working folder, which is the only one that a confined program may write in. The program
/// starts in the folder `start` inside it.
#[derive(Clone, Default)]
pub enum WorkDir {
    /// The user's own, for a program that is not confined.
    #[default]
    Inherited,
    /// A new copy of `files` for each run.
    Fresh {
        files: Arc<Skeleton>,
        start: PathBuf,
    },
    Fixed {
        folder: PathBuf,
        start: PathBuf,
    },
}

impl CommandLine {
    /// Makes Python and Node look for modules in `folders` first.
    pub fn prepend_module_path(&mut self, folders: &[&Path], is_confined: bool) {
        for name in ["PYTHONPATH", "NODE_PATH"] {
            let inherited = env::var_os(name).filter(|_| !is_confined);
            let rest = self.env.remove(name).or(inherited);
            let mut paths: Vec<PathBuf> = folders.iter().map(PathBuf::from).collect();
            paths.extend(rest.iter().flat_map(env::split_paths));
            self.env.extend(env::join_paths(paths).map(|paths| (name.into(), paths)));
        }
    }
}
