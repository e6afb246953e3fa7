//! Copies a submission to a temporary folder, and builds its program there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use super::project::{Project, list_files};
use super::source::Source;
use super::template::Variables;
use super::{Language, Languages, Naming};
use crate::judge::program::Style;
use crate::judge::program::{BuildDir, Program};
use crate::judge::run::{CommandLine, Limits, Runner, Termination, WorkDir};
use crate::judge::set::{Location, Sources, Tree, resolve};
use crate::judge::{Error, Result, diagnosis};

const COMPILE_SECONDS: u16 = 30;
const COMPILE_MEMORY: u64 = 4 << 30;
const COMPILE_OUTPUT: usize = 8 << 20;
/// This many characters of a failed compiler's output are kept.
const KEPT_OUTPUT: usize = 8 << 10;

#[derive(Clone, Copy)]
pub struct Builder<'a> {
    pub languages: &'a Languages,
    pub runner: &'a Runner,
    /// The name of the problem, if a function may answer it.
    pub problem: Option<&'a str>,
    /// `None` to guess it.
    pub style: Option<Style>,
    pub memory_limit: Option<u64>,
}

impl Builder<'_> {
    pub fn build(&self, sources: &Sources) -> Result<Program> {
        let project = Project::read(sources, self.languages, self.problem, self.style)?;
        let entry = &project.entry;
        let language = entry.language;
        let style = self.style.unwrap_or_else(|| entry.guess_style(self.problem));
        let driver = entry.driver(self.problem).filter(|_| style == Style::Function);
        if style == Style::Function && driver.is_none() {
            let cause = format!("vici cannot call a function in {}", language.name);
            return Err(Error::Unsupported(cause));
        }

        let (dir, modules) = self.copy(&project, sources, style)?;
        let mut variables = self.variables(&project, sources, &dir)?;
        let stem = dir.entry.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        variables.set("class", [entry.entry_class(style).unwrap_or(stem.clone())]);
        let mut start = dir.entry.clone();
        if let Some(driver) = driver {
            let text = variables.expand(driver).pop().unwrap_or_default().into_encoded_bytes();
            start = start.with_file_name("vici_driver").with_extension(&language.extensions[0]);
            fs::write(&start, &text)?;
            let driver = Source::new(&start, text, language, &language.extensions[0]);
            variables.set("class", [driver.entry_class(Style::Program).unwrap_or(stem)]);
        }

        let mut compilers = Vec::new();
        for choice in project.module_choices() {
            let modules = choice.iter().map(|&index| &modules[index]);
            variables.set("source", [&start].into_iter().chain(modules));
            let work_dir = WorkDir::Fixed(start.parent().unwrap_or(&dir.root).into());
            compilers.extend(variables.command_line(&language.compile, work_dir));
        }
        self.compile_any(compilers, entry, &dir)?;
        variables.set("source", [start]);
        let command = variables.command_line(&language.run, WorkDir::Temporary);
        let mut command =
            command.ok_or_else(|| Error::Unsupported("`run` names no program".into()))?;
        if !modules.is_empty() {
            // A script in a package imports its modules from any folder above its own.
            let above = dir.entry.ancestors().skip(2);
            command.prepend_module_path(above.take_while(|folder| folder.starts_with(&dir.root)));
        }
        let is_guessed_program = self.style.is_none() && style == Style::Program;
        Ok(Program {
            command,
            style,
            language: Some(language.name.clone()),
            entry: matches!(sources, Sources::Folder(_)).then(|| vici::escape::path(&entry.path)),
            heap_limit_only: language.heap_limit_only,
            data_file: diagnosis::named_data_file(&entry.uncommented),
            may_be_function: is_guessed_program && entry.has_function(self.problem),
            build_dir: Some(dir),
        })
    }

    /// For a folder that brings its own `run` script, or a `build` script that makes one.
    pub fn build_with_scripts(&self, tree: &Tree) -> Result<Program> {
        let folder = self.runner.temp_dir()?;
        let root = folder.path().join("sources");
        for (path, file) in list_files(tree, self.languages)? {
            copy_file(&file, &root, &path)?;
        }
        let dir = BuildDir { folder, entry: root.join("run"), root, original_name: "run".into() };
        let script = |name: &str| -> io::Result<CommandLine> {
            let program = dir.root.join(name).into_os_string();
            // The files of a zip have no modes.
            #[cfg(unix)]
            fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            let work_dir = WorkDir::Fixed(dir.root.clone());
            Ok(CommandLine { program, work_dir, ..CommandLine::default() })
        };
        if dir.root.join("build").exists() {
            self.compile(script("build")?, None, &dir)?;
        }
        let command = script("run").map_err(|error| Error::for_path("run".as_ref(), error))?;
        Ok(Program { command, build_dir: Some(dir), ..Program::default() })
    }

    /// Writes `project` into a new folder. Also returns the paths of its modules there.
    fn copy(
        &self,
        project: &Project,
        sources: &Sources,
        style: Style,
    ) -> Result<(BuildDir, Vec<PathBuf>)> {
        let folder = self.runner.temp_dir()?;
        // The files of a folder may have any names, so they are kept apart from what is built.
        let root = match sources {
            Sources::File(_) => folder.path().to_owned(),
            Sources::Folder(_) => folder.path().join("sources"),
        };
        for (path, file) in &project.others {
            copy_file(file, &root, path)?;
        }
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
        let parents = project.others.iter().flat_map(|(path, _)| path.ancestors().skip(1));
        let lines = project.entry.bytes.split_inclusive(|&byte| byte == b'\n').count();

        let mut variables = Variables::default();
        variables.set("submission", [&dir.entry]);
        variables.set("folder", [folder]);
        variables.set("program", [program]);
        variables.set("origin", original.parent());
        variables.set("includes", BTreeSet::from_iter(parents.map(|path| dir.root.join(path))));
        variables.set("memory", self.memory_limit.map(|bytes| bytes.div_ceil(1 << 20).to_string()));
        variables.set("file", dir.entry.file_name());
        variables.set("lines", [lines.max(1).to_string()]);
        Ok(variables)
    }

    /// Runs the compiler in each of these ways until one succeeds. Otherwise the error is that of the first.
    fn compile_any(
        &self,
        compilers: Vec<CommandLine>,
        entry: &Source,
        dir: &BuildDir,
    ) -> Result<()> {
        let mut first_error = None;
        for compiler in compilers {
            match self.compile(compiler, Some(entry.language), dir) {
                Err(error @ Error::Compile { .. }) => first_error.get_or_insert(error),
                result => return result,
            };
        }
        if first_error.is_some() && entry.is_python_2() {
            return Err(Error::Unsupported("it is Python 2; see --languages".into()));
        }
        first_error.map_or(Ok(()), Err)
    }

    fn compile(
        &self,
        mut compiler: CommandLine,
        language: Option<&Language>,
        dir: &BuildDir,
    ) -> Result<()> {
        // Go ignores a module whose folder is `TMPDIR`.
        compiler.env.push(("TMPDIR", dir.folder.path().into()));
        let seconds = language.and_then(|language| language.compile_seconds);
        let seconds = seconds.map_or(COMPILE_SECONDS, u16::from);
        let time = Duration::from_secs(seconds.into());
        let limits = Limits { time, memory: Some(COMPILE_MEMORY), output: COMPILE_OUTPUT };
        let run = self.runner.run(&compiler, b"", limits);
        let run = run.map_err(|error| Error::cannot_run(&compiler, &error))?;
        let output = dir.restore_names(&[run.output.stderr, run.output.stdout].join(&b'\n'));
        let first_error = match run.termination {
            Termination::Exited(status) if status.success() => return Ok(()),
            Termination::TimeLimit => format!("the compiler was stopped after {seconds} s"),
            Termination::MemoryLimit => "the compiler was stopped at 4 GiB of memory".into(),
            Termination::OutputLimit => "the compiler was stopped after 8 MiB of output".into(),
            Termination::Exited(status) => {
                let error = diagnosis::first_error(&output, &dir.original_name)
                    .unwrap_or_else(|| format!("the compiler failed with {status}"));
                // A version manager's shim exits with these when the compiler behind it is missing.
                let is_missing = matches!(status.code(), Some(126 | 127));
                if is_missing || diagnosis::is_toolchain_error(&error) {
                    return Err(Error::Unsupported(error));
                }
                error
            }
        };
        let language = language.map(|language| language.name.clone());
        let output = output.trim().chars().take(KEPT_OUTPUT).collect();
        Err(Error::Compile { language, first_error, output })
    }
}

/// Copies `file` to the path `inside` the folder `root`, and returns the whole path.
fn copy_file(file: &Location, root: &Path, inside: &Path) -> Result<PathBuf> {
    let copy = || {
        let outside = || Error::Unsupported("the name leads out of the folder".into());
        let path = root.join(resolve(inside).ok_or_else(outside)?);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        match file {
            // This keeps its mode, since it may be a script.
            Location::Disk(original) => _ = fs::copy(original, &path)?,
            _ => fs::write(&path, file.read()?)?,
        }
        Ok(path)
    };
    copy().map_err(|error: Error| error.context(inside))
}
