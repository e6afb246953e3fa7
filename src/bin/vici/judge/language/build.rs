//! Turns sources into a program, in a folder of its own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use super::file::SourceFile;
use super::project::{Project, files_of};
use super::source::{Source, Style};
use super::template::Values;
use super::{Language, Languages, Naming};
use crate::judge::program::{Program, SourceCopy};
use crate::judge::run::{Invocation, Limits, Runner, Termination, WorkDir};
use crate::judge::set::{Location, Sources, Tree, resolve};
use crate::judge::{Obstacle, diagnosis};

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
    /// In place of a guess.
    pub style: Option<Style>,
    pub memory_limit: Option<u64>,
}

pub enum Built {
    Program(Program),
    Refused(CompileError),
}

#[derive(Clone)]
pub struct CompileError {
    pub language: Option<String>,
    /// The compiler's first error, safe to show.
    pub first: String,
    /// The start of all that it said.
    pub output: String,
}

impl Builder<'_> {
    pub fn build(&self, sources: &Sources) -> Result<Built, Obstacle> {
        let project = Project::read(sources, self.languages, self.problem, self.style)?;
        let SourceFile { language, source, .. } = &project.entry;
        let driver = self.driver(language, source)?;
        let style = if driver.is_some() { Style::Function } else { Style::Program };

        let (copy, modules) = self.copy(&project, sources, style)?;
        let mut values = self.values(&project, &copy);
        let origin = match sources {
            Sources::File(Location::Disk(path)) => std::path::absolute(path)?,
            _ => copy.path.clone(),
        };
        values.set_all("origin", origin.parent());
        let class_name = copy.path.file_stem().unwrap_or_default().to_string_lossy();
        let class = |source: &Source, style| {
            source.entry_class(language, style).unwrap_or_else(|| class_name.to_string())
        };
        values.set("class", class(source, style));
        let mut start = copy.path.clone();
        if let Some(driver) = driver {
            let driver = values.expand(driver).pop().unwrap_or_default().into_encoded_bytes();
            start = start.with_file_name("vici_driver").with_extension(&language.extensions[0]);
            fs::write(&start, &driver)?;
            values.set("class", class(&Source::new(driver, language), Style::Program));
        }

        if let Some(error) = self.compile_project(&project, &copy, &values, &start, &modules)? {
            if source.says_python_2() {
                return Err(Obstacle::Unsupported("it is Python 2; see --languages".into()));
            }
            let language = Some(language.name.clone());
            return Ok(Built::Refused(CompileError { language, ..error }));
        }
        values.set("source", start);
        let run = values.call(&language.run, WorkDir::Temporary);
        let mut run = run.ok_or_else(|| Obstacle::Unsupported("`run` names no program".into()))?;
        if !project.modules.is_empty() {
            // A script in a package imports its modules from any folder above it.
            let above = copy.own_folder().ancestors().skip(1);
            run.prepend_module_path(above.take_while(|folder| folder.starts_with(&copy.root)));
        }
        let mut program = Program::built(run, copy, style, &source.uncommented);
        if let Sources::Folder(_) = sources {
            program.entry = Some(vici::escape::path(&project.entry.path));
        }
        program.language = Some(language.name.clone());
        program.limits_own_heap = language.limits_own_heap();
        program.may_be_function = (self.style, style) == (None, Style::Program)
            && project.entry.has_function_for(self.problem);
        Ok(Built::Program(program))
    }

    /// For a folder that brings its own `run` script, or a `build` script that makes one.
    pub fn build_by_scripts(&self, tree: &Tree) -> Result<Built, Obstacle> {
        let folder = self.runner.temp_dir()?;
        let root = folder.path().join("sources");
        copy_files(&files_of(tree, self.languages)?, &root)?;
        let (build, run) = (root.join("build"), root.join("run"));
        let copy = SourceCopy { folder, root, path: run.clone(), original: "run".into() };
        let call = |script: PathBuf| -> io::Result<Invocation> {
            // The files of a zip have no modes.
            #[cfg(unix)]
            fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            let work_dir = WorkDir::Fixed(copy.root.clone());
            Ok(Invocation { program: script.into(), args: Vec::new(), env: Vec::new(), work_dir })
        };
        if build.exists()
            && let Some(error) = self.compile(call(build)?, COMPILE_SECONDS, &copy)?
        {
            return Ok(Built::Refused(error));
        }
        let run = call(run).map_err(|error| Obstacle::from(error).about("run".as_ref()))?;
        Ok(Built::Program(Program::built(run, copy, Style::Program, "")))
    }

    /// The program that calls `source`, if that is a function.
    fn driver<'l>(
        &self,
        language: &'l Language,
        source: &Source,
    ) -> Result<Option<&'l str>, Obstacle> {
        let driver = self.problem.and_then(|problem| language.drivers.get(problem));
        match (self.style, driver) {
            (Some(Style::Function), None) => Err(Obstacle::Unsupported(format!(
                "vici cannot call a function in {}",
                language.name
            ))),
            (style, driver) => {
                let style = style.unwrap_or_else(|| source.guess_style(language));
                Ok(driver.filter(|_| style == Style::Function).map(String::as_str))
            }
        }
    }

    /// Writes `project` into a new folder. Returns its entry there, and the paths of its modules.
    fn copy(
        &self,
        project: &Project<'_>,
        sources: &Sources,
        style: Style,
    ) -> Result<(SourceCopy, Vec<PathBuf>), Obstacle> {
        let folder = self.runner.temp_dir()?;
        // The files of a folder have any names, so they are kept apart from what is built.
        let root = match sources {
            Sources::File(_) => folder.path().to_owned(),
            Sources::Folder(_) => folder.path().join("sources"),
        };
        copy_files(&project.others, &root)?;
        let mut modules = Vec::new();
        for (module, stem) in project.modules.iter().zip(project.module_stems()) {
            modules.push(write_source(module, stem, &root)?);
        }
        // Modules may know the entry by its name. Else it gets one that no tool can mistake.
        let entry = &project.entry;
        let stem = match entry.language.naming {
            _ if style == Style::Program && !modules.is_empty() => &entry.stem,
            Naming::Class => "Submission",
            Naming::Fixed => "submission",
        };
        let path = write_source(entry, entry.class().unwrap_or(stem), &root)?;
        let original = entry.path.file_name().unwrap_or_default().into();
        Ok((SourceCopy { folder, root, path, original }, modules))
    }

    fn values(&self, project: &Project<'_>, copy: &SourceCopy) -> Values {
        let folder = copy.folder.path();
        let with_files = project.others.iter().flat_map(|(path, _)| path.ancestors().skip(1));
        let includes: BTreeSet<PathBuf> = with_files.map(|path| copy.root.join(path)).collect();
        let lines = project.entry.source.bytes.split_inclusive(|&byte| byte == b'\n').count();
        let mebibytes = self.memory_limit.map(|bytes| bytes.div_ceil(1 << 20));

        let mut values = Values::default();
        values.set("submission", &copy.path);
        values.set("folder", folder);
        values.set("program", folder.join("program").with_extension(env::consts::EXE_EXTENSION));
        values.set_all("includes", includes);
        values.set_all("memory", mebibytes.map(|mebibytes| mebibytes.to_string()));
        values.set_all("file", copy.path.file_name());
        values.set("lines", lines.max(1).to_string());
        values
    }

    /// Compiles `start` with each choice of `modules` until one will do. Else returns the first error.
    fn compile_project(
        &self,
        project: &Project<'_>,
        copy: &SourceCopy,
        values: &Values,
        start: &Path,
        modules: &[PathBuf],
    ) -> Result<Option<CompileError>, Obstacle> {
        let language = project.entry.language;
        let seconds = language.compile_seconds.map_or(COMPILE_SECONDS, u16::from);
        let mut values = values.clone();
        let mut first_error = None;
        for choice in project.module_choices() {
            let chosen = choice.iter().map(|&index| modules[index].as_path());
            values.set_all("source", [start].into_iter().chain(chosen));
            let compiler = values.call(&language.compile, WorkDir::Fixed(copy.own_folder().into()));
            let Some(compiler) = compiler else { return Ok(None) };
            let Some(error) = self.compile(compiler, seconds, copy)? else { return Ok(None) };
            first_error.get_or_insert(error);
        }
        Ok(first_error)
    }

    /// Why `compiler` fails, if it does.
    fn compile(
        &self,
        mut compiler: Invocation,
        seconds: u16,
        copy: &SourceCopy,
    ) -> Result<Option<CompileError>, Obstacle> {
        // Go ignores a module whose folder is the temporary one.
        compiler.env.push(("TMPDIR", copy.folder.path().into()));
        let time = Duration::from_secs(seconds.into());
        let limits = Limits { time, memory: Some(COMPILE_MEMORY), output: COMPILE_OUTPUT };
        let run = self.runner.run(&compiler, b"", limits);
        let run = run.map_err(|error| Obstacle::cannot_run(&compiler, &error))?;
        let said = copy.in_users_terms(&[run.output.stderr, run.output.stdout].join(&b'\n'));
        let first = match run.termination {
            Termination::Exited(status) if status.success() => return Ok(None),
            Termination::TimeLimit => format!("the compiler was stopped after {seconds} s"),
            Termination::MemoryLimit => "the compiler was stopped at 4 GiB of memory".into(),
            Termination::OutputLimit => "the compiler was stopped after 8 MiB of output".into(),
            Termination::Exited(status) => {
                let error = diagnosis::first_error(&said, &copy.original.to_string_lossy())
                    .unwrap_or_else(|| format!("the compiler failed with {status}"));
                // A version manager's shim says so when the compiler behind it is missing.
                if matches!(status.code(), Some(126 | 127)) || diagnosis::is_toolchain_error(&error)
                {
                    return Err(Obstacle::Unsupported(error));
                }
                error
            }
        };
        let output = said.trim().chars().take(KEPT_OUTPUT).collect();
        Ok(Some(CompileError { language: None, first, output }))
    }
}

/// Writes `file` below `root` under the name `stem`, and returns its path.
fn write_source(file: &SourceFile<'_>, stem: &str, root: &Path) -> Result<PathBuf, Obstacle> {
    let name = format!("{stem}.{}", file.extension);
    write(root, &file.path.with_file_name(name), |path| Ok(fs::write(path, &file.source.bytes)?))
}

fn copy_files(files: &[(PathBuf, Location)], root: &Path) -> Result<(), Obstacle> {
    for (inside, location) in files {
        write(root, inside, |path| match location {
            // It keeps its mode, for it may be a script.
            Location::Disk(original) => Ok(fs::copy(original, path).map(drop)?),
            _ => Ok(fs::write(path, location.read()?)?),
        })?;
    }
    Ok(())
}

/// Has `fill` make the file `inside` the folder `root`, and returns its path.
fn write(
    root: &Path,
    inside: &Path,
    fill: impl FnOnce(&Path) -> Result<(), Obstacle>,
) -> Result<PathBuf, Obstacle> {
    let create = || {
        let outside = || Obstacle::Unsupported("the name leads out of the folder".into());
        let path = root.join(resolve(inside).ok_or_else(outside)?);
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        fill(&path).map(|()| path)
    };
    create().map_err(|obstacle: Obstacle| obstacle.about(inside))
}
