//! What a confined program may read, and the environment that it gets.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use super::Language;
use super::template::Variables;
use crate::judge::run::{CommandLine, Limits, Runner, WorkDir};
use crate::judge::{Error, Result};

const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// `/etc`, `/proc` and `/sys` hold much else, so only what runtimes need of them is here.
#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store", "/home/linuxbrew/.linuxbrew",
    "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/localtime", "/etc/mime.types",
    "/etc/crypto-policies", "/etc/pki/tls/openssl.cnf", "/etc/ssl/openssl.cnf",
    "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu",
];
/// What belongs to a toolchain in the folder above its `bin`. That may be a home or a project, and
/// hold anything else too.
const PREFIX_PARTS: [&str; 7] =
    ["bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg", "ssl/openssl.cnf"];
const LOCATE_LIMITS: Limits = Limits::new(Duration::from_secs(30), None, 1 << 20);

#[derive(Clone)]
pub struct Access {
    /// Canonical paths, none of which lies in an earlier one.
    pub readable: Vec<PathBuf>,
    /// Where each command's program is, by the name that the command gives.
    programs: BTreeMap<OsString, PathBuf>,
    /// The folders that come before the system's on the `PATH`.
    path: Vec<PathBuf>,
    env: BTreeMap<String, OsString>,
}

impl Access {
    pub fn system() -> Self {
        let mut access = Self {
            readable: Vec::new(),
            programs: BTreeMap::new(),
            path: Vec::new(),
            env: BTreeMap::new(),
        };
        SYSTEM.iter().for_each(|path| access.allow(path.as_ref()));
        access
    }

    /// Adds the programs of the language's commands, their toolchain, and what its table names.
    pub fn add_language(&mut self, language: &Language, runner: &Runner) -> Result<()> {
        let located = locate(language, runner)?;
        let mut toolchains = Vec::new();
        for name in language.programs() {
            let real = located.first().filter(|_| language.locate[0] == name);
            let toolchain = match real {
                Some(folder) if folder.is_dir() => {
                    self.add_program(name.as_ref(), &folder.join("bin").join(name));
                    Some(folder.clone())
                }
                Some(program) => self.add_program(name.as_ref(), program),
                None => self.add_command(name.as_ref())?,
            };
            toolchains.extend(toolchain);
        }
        located.iter().skip(1).for_each(|prefix| self.add_prefix(prefix));

        let mut variables = Variables::default();
        variables.set("toolchain", toolchains);
        for path in language.read.iter().flat_map(|path| variables.expand(path)) {
            self.allow(&with_home(&path));
        }
        for (name, value) in &language.env {
            self.env.insert(name.clone(), with_home(value.as_ref()).into());
        }
        Ok(())
    }

    /// Adds the program that `name` starts on the user's `PATH`. Returns its toolchain's folder.
    pub fn add_command(&mut self, name: &OsStr) -> Result<Option<PathBuf>> {
        let program = find_program(name).ok_or_else(|| Error::not_installed(name))?;
        Ok(self.add_program(name, &program))
    }

    /// Makes `command` fit to be confined.
    pub fn apply(&self, command: &mut CommandLine) {
        if let Some(program) = self.programs.get(&command.program) {
            command.program = program.into();
        }
        let folders = self.path.iter().map(PathBuf::as_path).chain(SYSTEM_PATH.map(Path::new));
        command.env.extend(env::join_paths(folders).map(|path| ("PATH".into(), path)));
        command.env.extend(self.env.clone());
        command.readable.extend_from_slice(&self.readable);
    }

    /// `program` may be a link into another toolchain, whose folder is returned.
    fn add_program(&mut self, name: &OsStr, program: &Path) -> Option<PathBuf> {
        self.programs.insert(name.to_owned(), program.to_owned());
        let real = program.canonicalize().ok()?;
        let prefixes = [program, &real].map(prefix_of);
        let name = Path::new(name).file_name().unwrap_or(name);
        self.allow_named(Path::new("/etc"), name);
        for prefix in prefixes.into_iter().flatten() {
            self.add_prefix(prefix);
            self.allow_named(&prefix.join("etc"), name);
            self.allow_named(&prefix.join("share"), name);
        }
        self.allow(&real);
        prefixes[1].map(Path::to_owned)
    }

    fn add_prefix(&mut self, prefix: &Path) {
        PREFIX_PARTS.iter().for_each(|part| self.allow(&prefix.join(part)));
        // A compiler keeps its own C library in a folder such as `x86_64-conda-linux-gnu`.
        self.allow_named(prefix, env::consts::ARCH.as_ref());
        let bin = prefix.join("bin");
        if !SYSTEM_PATH.iter().any(|system| bin == Path::new(system)) && !self.path.contains(&bin) {
            self.path.push(bin);
        }
    }

    /// Allows what in `folder` is named after `name`, as `java-17-openjdk` is after `java`.
    fn allow_named(&mut self, folder: &Path, name: &OsStr) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let found = entry.file_name();
            let rest = found.as_encoded_bytes().strip_prefix(name.as_encoded_bytes());
            if rest.is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_alphabetic)) {
                self.allow(&entry.path());
            }
        }
    }

    fn allow(&mut self, path: &Path) {
        if let Ok(path) = path.canonicalize()
            && !self.readable.iter().any(|folder| path.starts_with(folder))
        {
            self.readable.push(path);
        }
    }
}

/// The lines that the language's `locate` prints, or none if it fails. A version manager's shim needs
/// the user's environment and files, so it is asked once what it stands for, and then passed by.
fn locate(language: &Language, runner: &Runner) -> Result<Vec<PathBuf>> {
    let folder = runner.temp_folder()?;
    let work_dir = WorkDir::Fixed { folder: folder.path().to_owned(), start: PathBuf::new() };
    let Some(command) = Variables::default().command_line(&language.locate, work_dir) else {
        return Ok(Vec::new());
    };
    let command = CommandLine { is_trusted: true, ..command };
    let run = runner.run_once(&command, b"", LOCATE_LIMITS).ok();
    let run = run.filter(|run| run.exit_code() == Some(0));
    let printed = run.map(|run| run.output.stdout).unwrap_or_default();
    let paths = String::from_utf8_lossy(&printed).lines().map(PathBuf::from).collect::<Vec<_>>();
    Ok(paths.into_iter().filter(|path| path.is_absolute() && path.exists()).collect())
}

fn find_program(name: &OsStr) -> Option<PathBuf> {
    let candidates: Vec<PathBuf> = if Path::new(name).components().count() > 1 {
        vec![name.into()]
    } else {
        env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).collect()
    };
    std::path::absolute(candidates.into_iter().find(|path| path.is_file())?).ok()
}

/// The folder above the `bin` that `program` is in, if it is in one.
fn prefix_of(program: &Path) -> Option<&Path> {
    program.parent().filter(|folder| folder.ends_with("bin"))?.parent()
}

/// Replaces a `~` at the start with the user's home.
fn with_home(text: &OsStr) -> PathBuf {
    match (Path::new(text).strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => text.into(),
    }
}
