//! Makes processes ready to be timed: it builds programs and writes inputs, in a temporary folder.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use vici::caesar::{Shift, Text};
use vici::suite::{Fixture, JobKind, SHIFT};
use vici::{Compression, Input, Options, Output};

use super::check::check;
use super::launch::{Files, Launch, Stdout, sync, tool_command, vici_command};
use super::process::{Process, UserProgram};
use super::route::Route;
use super::table_spec::TableSpec;
use super::{Error, Result};
use crate::judge;
use crate::judge::language::Role;
use crate::judge::program::Program;
use crate::judge::set::{Location, Sources};
use crate::judge::workbench::Workbench;

pub struct Harness {
    /// Its folder is removed with the last [`Launch`], or when a signal ends vici.
    workbench: Rc<Workbench>,
    built: HashMap<UserProgram, Rc<Program>>,
    /// That of the last table, which the next route of a workload takes too.
    input: Option<PlainInput>,
}

/// An input that is on the disk, and is not compressed.
struct PlainInput {
    path: PathBuf,
    fixture: Fixture,
    answer: Vec<u8>,
    is_binary: bool,
}

/// The processes of one table.
pub struct Prepared {
    /// The length of their plain input.
    pub bytes: usize,
    pub launches: Vec<Launch>,
    /// Why each of the other tools has failed.
    pub left_out: Vec<Error>,
}

impl Harness {
    /// Makes the folder in `parent`. Programs run with the user's rights, as the sandbox would add to
    /// their time.
    pub fn new(parent: &Path, languages: Option<&Path>) -> Result<Self> {
        let workbench = Workbench::new(parent, languages, Options::new().threads(1), None, None)?;
        Ok(Self { workbench: Rc::new(workbench), built: HashMap::new(), input: None })
    }

    /// Writes a table's input, and checks the answer of each of its `processes`.
    pub fn prepare(
        &mut self,
        spec: &TableSpec,
        route: Route,
        processes: &[Process],
    ) -> Result<Prepared> {
        let path = self.workbench.runner.scratch().join(spec.input_id());
        let input = match self.input.take().filter(|last| last.path == path) {
            Some(last) => last,
            None => PlainInput::write(path, spec)?,
        };
        if matches!(route, Route::Compress(_)) && is_compressed(input.fixture.input()) {
            let why = "the input is compressed twice, so name no route that compresses";
            return Err(Error::Failed(why.into()));
        }
        let mut files = input.files(route);
        if let Route::Decompress(format) = route {
            files.input = self.compress(&input, format)?;
        }
        let mut launches = Vec::new();
        let mut left_out = Vec::new();
        for process in processes {
            let launch = self.launch(process, &files)?;
            match (check(&launch, &input.fixture, &input.answer), process) {
                (Ok(()), _) => launches.push(launch),
                (Err(error), Process::Tool(_)) => left_out.push(error),
                (Err(error), _) => return Err(error),
            }
        }
        let bytes = input.fixture.input().len();
        self.input = Some(input);
        Ok(Prepared { bytes, launches, left_out })
    }

    fn launch(&mut self, process: &Process, files: &Files) -> Result<Launch> {
        let program = match process {
            Process::Tool(line) => Rc::new(tool_command(line, files)?),
            Process::Program(program) => self.build(program)?,
            Process::Vici(mode) => Rc::new(vici_command(*mode, files)?),
        };
        let workbench = Rc::clone(&self.workbench);
        Ok(Launch { process: process.clone(), program, files: files.clone(), workbench })
    }

    /// Each program is built once.
    fn build(&mut self, program: &UserProgram) -> Result<Rc<Program>> {
        if let Some(built) = self.built.get(program) {
            return Ok(Rc::clone(built));
        }
        let built = Rc::new(match program {
            UserProgram::Command(name, args) => Program::command(name.clone(), args.clone())?,
            UserProgram::Source(path) => {
                let source = Sources::File(Location::Disk(path.clone()));
                let built = self.workbench.builder(Role::Solution).build(&source);
                built.map_err(|error| build_error(error, path))?
            }
        });
        self.built.insert(program.clone(), Rc::clone(&built));
        Ok(built)
    }

    /// Compresses `input` with the format's own tool, as users' files are, or else as vici does.
    fn compress(&mut self, input: &PlainInput, format: Compression) -> Result<PathBuf> {
        let path = input.path.with_extension(format.extension());
        let files = Files { output: path.clone(), ..input.files(Route::Compress(format)) };
        let tool = files.route.tools(files.job).first().copied().map(Process::Tool);
        let by_tool = tool.map(|tool| self.launch(&tool, &files)?.run(Stdout::File));
        if !matches!(by_tool, Some(Ok(_))) {
            let mut output = Output::create(&path)?;
            let written = output.write_all(input.fixture.input());
            written.map_err(|error| Error::writing(&path, error))?;
            output.finish()?;
        }
        sync(&path).map_err(|error| Error::writing(&path, error))?;
        Ok(path)
    }
}

impl PlainInput {
    fn write(path: PathBuf, spec: &TableSpec) -> Result<Self> {
        let fixture = Fixture::new(spec.input.job(), spec.bytes()?);
        let answer = fixture.expected()?;
        let is_binary = fixture.job() == JobKind::Caesar && !is_text(fixture.input());
        fs::write(&path, fixture.input()).map_err(|error| Error::writing(&path, error))?;
        sync(&path).map_err(|error| Error::writing(&path, error))?;
        Ok(Self { path, fixture, answer, is_binary })
    }

    fn files(&self, route: Route) -> Files {
        let mut output = self.path.with_file_name("output");
        if let Route::Compress(format) = route {
            output.set_extension(format.extension());
        }
        let input = self.path.clone();
        Files { job: self.fixture.job(), route, input, output, is_binary: self.is_binary }
    }
}

fn build_error(error: judge::Error, source: &Path) -> Error {
    match error {
        judge::Error::Compile { .. } => Error::WrongProgram(error.context(source).to_string()),
        _ => error.context(source).into(),
    }
}

/// Whether vici shifts `bytes` with no flag.
fn is_text(bytes: &[u8]) -> bool {
    let text = Text::new(Shift::new(SHIFT.into()));
    text.run(Input::from_bytes(bytes), io::sink(), &Options::new()).is_ok()
}

fn is_compressed(bytes: &[u8]) -> bool {
    Input::from_bytes(bytes).decompress().is_ok_and(|input| input.compression().is_some())
}
