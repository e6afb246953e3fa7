//! The temporary folder that processes are measured in: it builds programs, writes inputs, and
//! checks each contender's answer.

use std::fs::File;
use std::io::{self, Read, Write};
use std::iter::zip;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use vici::caesar::{Shift, Text};
use vici::suite::{Fixture, JobKind, SHIFT};
use vici::{Compression, Input, Options, escape};

use super::launch::{Files, Launch};
use super::process::{Process, UserProgram};
use super::route::Route;
use super::table_spec::TableSpec;
use super::{Error, Result};
use crate::judge;
use crate::judge::compare::Comparison;
use crate::judge::language::Role;
use crate::judge::program::Program;
use crate::judge::run::Runner;
use crate::judge::set::{Location, Sources};
use crate::judge::workbench::Workbench;

/// A contender is stopped when it has written this much more than twice the answer.
const SPARE_OUTPUT: usize = 1 << 20;

/// It is removed when this is dropped, or when a signal ends vici.
pub struct Workspace {
    programs: Vec<(UserProgram, Rc<Program>)>,
    workbench: Workbench,
}

impl Workspace {
    /// Makes the folder in `parent`, and builds `programs`. They run with the user's rights, as the
    /// sandbox would add to their time.
    pub fn new(parent: &Path, languages: Option<&Path>, programs: &[UserProgram]) -> Result<Self> {
        let workbench = Workbench::new(parent, languages, Options::new().threads(1), None, None)?;
        let mut built = Vec::new();
        for program in programs {
            built.push((program.clone(), Rc::new(build(&workbench, program)?)));
        }
        Ok(Self { programs: built, workbench })
    }

    pub fn runner(&self) -> &Runner {
        &self.workbench.runner
    }

    /// Writes a table's input, and returns its `processes` once their answers are checked. A tool
    /// that fails is left out, with a line in `notes`.
    pub fn prepare(
        &self,
        spec: &TableSpec,
        fixture: &Fixture,
        route: Route,
        processes: &[Process],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Launch>> {
        let expected = fixture.expected()?;
        let mut files = self.write_input(spec, fixture.input(), route)?;
        let is_shifted = fixture.job() == JobKind::Caesar;
        files.is_binary = is_shifted && !is_text(fixture.input());
        let mut launches = Vec::new();
        for process in processes {
            let launch = self.launch(process, spec.input.job(), &files)?;
            let checked = self.check(&launch, route, fixture, &expected);
            match (checked, process) {
                (Ok(()), _) => launches.push(launch),
                (Err(error), Process::Tool(_)) => notes.push(format!("left out {error}")),
                (Err(error), _) => return Err(error),
            }
        }
        Ok(launches)
    }

    fn launch(&self, process: &Process, job: JobKind, files: &Files) -> Result<Launch> {
        let is_named = |program: &UserProgram| *process == Process::Program(program.clone());
        let built = self.programs.iter().find(|(program, _)| is_named(program));
        Launch::new(process.clone(), built.map(|(_, built)| Rc::clone(built)), job, files)
    }

    fn write_input(&self, spec: &TableSpec, bytes: &[u8], route: Route) -> Result<Files> {
        let folder = self.runner().scratch();
        let plain = folder.join(spec.input_id());
        if !plain.exists() {
            write_synced(&plain, bytes)?;
        }
        let mut files =
            Files { route, input: plain, output: folder.join("output"), is_binary: false };
        match route {
            Route::Compress(format) => _ = files.output.set_extension(format.extension()),
            Route::Decompress(format) => files.input = self.compress(files.input, bytes, format)?,
            _ => {}
        }
        Ok(files)
    }

    /// Compresses the file `plain` with the format's own tool, as users' files are, or else as vici does.
    fn compress(&self, plain: PathBuf, bytes: &[u8], format: Compression) -> Result<PathBuf> {
        let path = plain.with_extension(format.extension());
        let route = Route::Compress(format);
        let files = Files { route, input: plain, output: path.clone(), is_binary: false };
        let by_tool = route.tools(JobKind::Caesar).first().and_then(|tool| {
            let launch = self.launch(&Process::Tool(tool), JobKind::Caesar, &files).ok()?;
            launch.answer(self.runner(), 2 * bytes.len() + SPARE_OUTPUT).ok()
        });
        if let Some(compressed) = by_tool {
            write_synced(&path, &compressed)?;
        } else {
            let mut output = vici::Output::create(&path)?;
            output.write_all(bytes).map_err(|error| Error::writing(&path, error))?;
            output.finish()?;
        }
        Ok(path)
    }

    fn check(&self, launch: &Launch, route: Route, fixture: &Fixture, answer: &[u8]) -> Result<()> {
        let line_count;
        let expected = match (&launch.process, fixture.job()) {
            (Process::Tool(_), JobKind::Caesar) => fixture.input(),
            (Process::Tool(_), _) => {
                line_count = memchr::memchr_iter(b'\n', fixture.input()).count().to_string();
                line_count.as_bytes()
            }
            _ => answer,
        };
        let mut found = launch.answer(self.runner(), 2 * expected.len() + SPARE_OUTPUT)?;
        if let Route::Compress(_) = route {
            found = decompress(&found).map_err(|error| launch.fault(&error.to_string()))?;
        }
        let difference = match (&launch.process, fixture.job()) {
            _ if found == expected => None,
            (_, JobKind::Caesar) => Some(first_difference(expected, &found)),
            (Process::Tool(_), _) | (_, JobKind::Conquest) => {
                Comparison::TOKENS.difference(expected, &found)
            }
            (_, JobKind::Cases) => Comparison::LINES.difference(expected, &found),
        };
        difference.map_or(Ok(()), |it| Err(launch.fault(&format!("wrong answer: {it}"))))
    }
}

fn build(workbench: &Workbench, program: &UserProgram) -> Result<Program> {
    let path = match program {
        UserProgram::Command(name, args) => {
            return Ok(Program::command(name.clone(), args.clone())?);
        }
        UserProgram::Source(path) => path,
    };
    let source = Sources::File(Location::Disk(path.clone()));
    workbench.builder(Role::Solution).build(&source).map_err(|error| match error {
        judge::Error::Compile { .. } => Error::WrongProgram(error.context(path).to_string()),
        _ => error.context(path).into(),
    })
}

/// A file that was not on the disk yet would be written there during the samples.
fn write_synced(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = File::create(path)?;
        file.write_all(bytes)?;
        file.sync_all()
    };
    write().map_err(|error| Error::writing(path, error))
}

/// Whether vici shifts `bytes` with no flag.
fn is_text(bytes: &[u8]) -> bool {
    Text::new(Shift::new(SHIFT.into()))
        .run(Input::from_bytes(bytes), io::sink(), &Options::new())
        .is_ok()
}

fn decompress(compressed: &[u8]) -> vici::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut reader = Input::from_bytes(compressed).decompress()?.into_reader();
    reader.read_to_end(&mut bytes).map_err(vici::Error::Read)?;
    Ok(bytes)
}

/// Where two texts first differ, and how each goes on from there.
fn first_difference(expected: &[u8], found: &[u8]) -> String {
    let offset = zip(expected, found).take_while(|(a, b)| a == b).count();
    let line = 1 + memchr::memchr_iter(b'\n', &expected[..offset]).count();
    let line_start = memchr::memrchr(b'\n', &expected[..offset]).map_or(0, |end| end + 1);
    let column = 1 + offset - line_start;
    let [expected, found] = [expected, found].map(|text| match &text[offset..] {
        [] => "nothing".into(),
        rest => escape::quote(rest),
    });
    format!("line {line}, column {column}: expected {expected}, found {found}")
}
