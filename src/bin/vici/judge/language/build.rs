//! Copies a submission to a temporary folder, and builds its program there.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use super::compile::{self, compile_any};
use super::entry::EntryRule;
use super::files::Files;
use super::project::{DEPENDENCY_FILES, Project, Role, read_sources};
use super::source::Source;
use super::template::Variables;
use super::toolchain::{Toolchain, Toolchains};
use super::{Languages, Naming};
use crate::judge::program::{BuildDir, Program, Style};
use crate::judge::run::{CommandLine, Runner, Skeleton, WorkDir, give_owner_all_rights};
use crate::judge::set::config::BuildLimits;
use crate::judge::set::{Location, Sources, Tree, resolve};
use crate::judge::{Error, Result, diagnosis};
use crate::status::is_transient;

/// The files of a folder may have any names, so they are kept here, apart from what is built.
const SOURCES: &str = "sources";

#[derive(Clone, Copy)]
pub struct Builder<'a> {
    pub languages: &'a Languages,
    pub toolchains: &'a Toolchains,
    pub runner: &'a Runner,
    pub rule: EntryRule<'a>,
    pub role: Role,
    pub limits: BuildLimits,
    pub memory_limit: Option<u64>,
}

impl<'a> Builder<'a> {
    /// For submissions, with no rule or limit but vici's.
    pub fn new(languages: &'a Languages, toolchains: &'a Toolchains, runner: &'a Runner) -> Self {
        let (rule, limits, memory_limit) = Default::default();
        Self { languages, toolchains, runner, rule, role: Role::Submission, limits, memory_limit }
    }

    pub fn build(&self, sources: &Sources) -> Result<Program> {
        if let Sources::Folder(tree) = sources
            && self.role == Role::Tool
            && tree.has_scripts()
        {
            return self.build_with_scripts(tree);
        }
        let project = Project::read(sources, self.languages, self.rule, self.role)?;
        self.check_code_limit(&project)?;
        let language = project.entry.language;
        let probe = |toolchain: &Toolchain| self.probe(language, toolchain);
        let toolchain = self.toolchains.get(language, self.runner, probe)?;
        self.build_project(&project, sources, toolchain).map_err(|error| match error {
            Error::Compile { first_error, output, .. } => match project.excuse(&first_error) {
                Some(excuse) => Error::Unsupported(excuse),
                None => {
                    Error::Compile { language: Some(language.name.clone()), first_error, output }
                }
            },
            error => error,
        })
    }

    /// How many of the sources in `tree` may start a program.
    pub fn count_programs(&self, tree: &Tree) -> Result<usize> {
        let files = Files::list(tree, self.languages)?;
        Ok(self.rule.programs(&read_sources(&files, self.languages, self.rule)?).len())
    }

    fn check_code_limit(&self, project: &Project) -> Result<()> {
        let bytes: usize = project.sources().map(|source| source.bytes.len()).sum();
        match self.limits.source_bytes {
            Some(limit) if bytes as u64 > limit => Err(Error::Compile {
                language: Some(project.entry.language.name.clone()),
                first_error: format!("it has {bytes} bytes of code, and the set allows {limit}"),
                output: String::new(),
            }),
            _ => Ok(()),
        }
    }

    /// For a folder that brings its own `run` script, or a `build` script that makes one.
    fn build_with_scripts(&self, tree: &Tree) -> Result<Program> {
        let toolchain = self.toolchains.all(self.languages, self.runner)?;
        let files = Arc::new(self.skeleton(&Files::all(tree).kept)?);
        let folder = self.runner.temp_folder()?;
        let root = folder.path().join(SOURCES);
        files.copy_to(&root, |_| true)?;
        let dir = BuildDir { folder, entry: root.join("run"), root, original_name: "run".into() };
        let script = |name: &str, work_dir: WorkDir| {
            let program = dir.root.join(name).into_os_string();
            let readable = vec![dir.folder.path().to_owned(), files.folder.path().to_owned()];
            let mut command = CommandLine { program, work_dir, readable, ..CommandLine::default() };
            toolchain.apply(&mut command);
            command
        };
        if dir.root.join("build").exists() {
            let folder = dir.folder.path().to_owned();
            let build = script("build", WorkDir::Fixed { folder, start: SOURCES.into() });
            compile_any(self.runner, vec![build], compile::limits(None, self.limits), &dir)?;
        }
        fs::metadata(&dir.entry).map_err(|error| Error::for_path("run".as_ref(), error))?;
        let command = script("run", WorkDir::Fresh { files: Arc::clone(&files), start: "".into() });
        Ok(Program { command, build_dir: Some(dir), ..Program::default() })
    }

    /// For a program that needs no build, which may be a script.
    pub fn prebuilt(&self, name: PathBuf) -> Result<Program> {
        let mut program = Program::command(name.into(), Vec::new())?;
        program.command.is_trusted = false;
        let mut toolchain = self.toolchains.all(self.languages, self.runner)?;
        if let Some(access) = &mut toolchain.access {
            access.add_command(&program.command.program)?;
        }
        toolchain.apply(&mut program.command);
        Ok(program)
    }

    pub(super) fn build_project(
        &self,
        project: &Project,
        sources: &Sources,
        toolchain: &Toolchain,
    ) -> Result<Program> {
        let problem = self.rule.problem;
        let entry = &project.entry;
        let language = entry.language;
        let style = self.rule.style.unwrap_or_else(|| entry.guess_style(problem));
        let driver = entry.driver(problem).filter(|_| style == Style::Function);
        if style == Style::Function && driver.is_none() {
            let cause = format!("vici cannot call a function in {}", language.name);
            return Err(Error::Unsupported(cause));
        }

        let handed_in = self.skeleton(&project.files)?;
        let (dir, modules) = self.copy(project, &handed_in, sources, style)?;
        let folder = dir.folder.path();
        let mut readable = vec![folder.to_owned(), handed_in.folder.path().to_owned()];
        let mut variables = self.variables(project, sources, &dir)?;
        let stem = dir.entry.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        variables.set("class", [entry.entry_class(style).unwrap_or(stem.clone())]);
        let mut start = dir.entry.clone();
        if let Some(driver) = driver {
            let text = variables.expand(driver).pop().unwrap_or_default().into_encoded_bytes();
            start = start.with_file_name("vici_driver").with_extension(&language.extensions[0]);
            create(&start)?.write_all(&text)?;
            let driver = Source::new(&start, text, language, &language.extensions[0]);
            variables.set("class", [driver.entry_class(Style::Program).unwrap_or(stem)]);
        }
        if let Some(cache) = &toolchain.cache {
            cache.copy_to(folder, |_| true)?;
            readable.push(cache.folder.path().to_owned());
        }
        let command_line = |variables: &Variables, words: &[String], work_dir: WorkDir| {
            let mut command = variables.command_line(words, work_dir)?;
            command.readable.clone_from(&readable);
            toolchain.apply(&mut command);
            Some(command)
        };

        let mut compilers = Vec::new();
        for choice in project.module_choices() {
            let modules = choice.iter().map(|&index| &modules[index]);
            variables.set("source", [&start].into_iter().chain(modules));
            let inside = start.parent().and_then(|parent| parent.strip_prefix(folder).ok());
            let start = inside.unwrap_or(Path::new("")).to_owned();
            let work_dir = WorkDir::Fixed { folder: folder.to_owned(), start };
            compilers.extend(command_line(&variables, &language.compile, work_dir));
        }
        let limits = compile::limits(Some(language), self.limits);
        compile_any(self.runner, compilers, limits, &dir)?;

        variables.set("source", [start]);
        let start = project.start_folder(self.languages);
        let work_dir = WorkDir::Fresh { files: Arc::new(handed_in), start };
        let command = command_line(&variables, &language.run, work_dir);
        let mut command =
            command.ok_or_else(|| Error::Unsupported("`run` names no program".into()))?;
        if !modules.is_empty() {
            // A script in a package imports its modules from any folder above its own.
            let above = dir.entry.ancestors().skip(2);
            let above = Vec::from_iter(above.take_while(|folder| folder.starts_with(&dir.root)));
            command.prepend_module_path(&above, self.runner.is_confining());
        }
        let is_guessed_program = self.rule.style.is_none() && style == Style::Program;
        Ok(Program {
            command,
            style,
            language: Some(language.name.clone()),
            entry: matches!(sources, Sources::Folder(_)).then(|| vici::escape::path(&entry.path)),
            heap_limit_only: language.heap_limit_only,
            data_file: diagnosis::named_data_file(&entry.uncommented),
            may_be_function: is_guessed_program && entry.has_function(problem),
            dependency_file: project.file_named(&DEPENDENCY_FILES),
            uses_multiprocessing: project.imports("multiprocessing")
                || project.imports("concurrent.futures"),
            foreign_source: project.foreign_source(self.languages),
            is_confined: self.runner.is_confining(),
            build_dir: Some(dir),
        })
    }

    /// The files as they were handed in, in a folder that no program may write in.
    fn skeleton(&self, files: &[(PathBuf, Location)]) -> Result<Skeleton> {
        let folder = self.runner.temp_folder()?;
        for (path, file) in files {
            copy_file(file, folder.path(), path)?;
        }
        Ok(Skeleton { folder, files: files.iter().map(|(path, _)| path.clone()).collect() })
    }

    /// Writes `project` into a new folder. Also returns the paths of its modules there.
    fn copy(
        &self,
        project: &Project,
        handed_in: &Skeleton,
        sources: &Sources,
        style: Style,
    ) -> Result<(BuildDir, Vec<PathBuf>)> {
        let folder = self.runner.temp_folder()?;
        let root = match sources {
            Sources::File(_) => folder.path().to_owned(),
            Sources::Folder(_) => folder.path().join(SOURCES),
        };
        let rewritten: HashSet<&Path> = project.sources().map(|source| &*source.path).collect();
        handed_in.copy_to(&root, |path| !rewritten.contains(path))?;
        let copy_source = |source: &Source, stem: &str| {
            let path = source.path.with_file_name(format!("{stem}.{}", source.extension));
            copy_file(&Location::Memory(source.bytes.clone()), &root, &path)
        };
        let mut modules = Vec::new();
        for (module, stem) in project.modules.iter().zip(project.module_stems()) {
            modules.push(copy_source(module, stem)?);
        }
        // Modules may refer to the entry by its name. Otherwise it gets one that every tool accepts.
        let source = &project.entry;
        let stem = match source.language.naming {
            _ if style == Style::Program && !modules.is_empty() => &source.stem,
            Naming::Class => "Submission",
            Naming::Fixed => "submission",
        };
        let entry = copy_source(source, source.public_class().unwrap_or(stem))?;
        let original_name = source.path.file_name().unwrap_or_default().to_string_lossy().into();
        Ok((BuildDir { folder, root, entry, original_name }, modules))
    }

    /// All but `{source}` and `{class}`, which depend on the driver.
    fn variables(&self, project: &Project, sources: &Sources, dir: &BuildDir) -> Result<Variables> {
        let folder = dir.folder.path();
        let program = folder.join("program").with_extension(env::consts::EXE_EXTENSION);
        let original = match sources {
            Sources::File(Location::Disk(path)) => std::path::absolute(path)?,
            _ => dir.entry.clone(),
        };
        let mut others: HashSet<&PathBuf> = project.files.iter().map(|(path, _)| path).collect();
        project.sources().for_each(|source| _ = others.remove(&source.path));
        let parents = others.iter().flat_map(|path| path.ancestors().skip(1));
        let lines = project.entry.bytes.split_inclusive(|&byte| byte == b'\n').count();

        // Left to itself, such a runtime would size its heap by the machine's memory.
        let default =
            self.runner.default_memory().filter(|_| project.entry.language.heap_limit_only);
        let memory = self.memory_limit.or(default);

        let mut variables = Variables::default();
        variables.set("submission", [&dir.entry]);
        variables.set("folder", [folder]);
        variables.set("program", [program]);
        variables.set("origin", original.parent());
        variables.set("includes", BTreeSet::from_iter(parents.map(|path| dir.root.join(path))));
        variables.set("memory", memory.map(|bytes| bytes.div_ceil(1 << 20).to_string()));
        variables.set("file", dir.entry.file_name());
        variables.set("lines", [lines.max(1).to_string()]);
        Ok(variables)
    }
}

/// Copies `file` to the path `inside` the folder `root`, and returns the whole path.
fn copy_file(file: &Location, root: &Path, inside: &Path) -> Result<PathBuf> {
    let outside = || Error::Unsupported("the name leads out of the folder".into());
    // A name may be too long, or be that of both a file and a folder.
    let failed = |error: io::Error| {
        if is_transient(&error) {
            Error::from(error)
        } else {
            Error::from(error).into_unsupported()
        }
    };
    let copy = || {
        let path = root.join(resolve(inside).ok_or_else(outside)?);
        fs::create_dir_all(path.parent().unwrap_or(root)).map_err(failed)?;
        file.copy_to(&mut create(&path).map_err(failed)?)?;
        // It may be a script, and the files of a zip have no modes.
        give_owner_all_rights(&path)?;
        Ok(path)
    };
    copy().map_err(|error: Error| error.context(inside))
}

/// Makes a new file at `path`, and does not follow a link that is there.
fn create(path: &Path) -> io::Result<File> {
    let _ = fs::remove_file(path);
    File::create(path)
}
