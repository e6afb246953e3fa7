//! Turns a source into a program, in a folder of its own.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fs, io};

use regex_lite::Regex;
use vici::escape;

use super::source::{Source, Style};
use super::{Language, Languages, Naming};
use crate::judge::program::{Program, SourceCopy};
use crate::judge::run::{Call, End, Limits, Place, Runner};
use crate::judge::set::{Location, read_text};
use crate::judge::{Obstacle, diagnosis, pattern};

const LARGEST_SOURCE: u64 = 1 << 20;
const COMPILE_SECONDS: u16 = 30;
const COMPILE_MEMORY: u64 = 4 << 30;
const COMPILE_OUTPUT: usize = 8 << 20;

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
    /// With the compiler's first error, safe to show.
    Refused(String),
}

/// What the names in braces stand for. `None` leaves out the word that holds the name.
type Values = Vec<(&'static str, Option<OsString>)>;

impl Builder<'_> {
    pub fn build(&self, path: &Path) -> Result<Built, Obstacle> {
        // A name that leads nowhere, or a folder that a walk could not list, has no language to blame.
        let file = fs::metadata(path)?;
        file.is_dir().then(|| fs::read_dir(path)).transpose()?;
        let (language, extension) = self.languages.of(path).ok_or_else(|| unknown(path))?;
        if file.len() > LARGEST_SOURCE {
            return Err(Obstacle::Unsupported("a source may be up to 1 MiB".into()));
        }
        let source = Source::new(read_text(&Location::Disk(path.to_owned()))?, language);
        let driver = self.driver(language, &source)?;

        let folder = self.runner.folder()?;
        let stem = match language.naming {
            Naming::Class => source.public_class().unwrap_or("Submission"),
            Naming::Fixed => "submission",
        };
        let file = format!("{stem}.{extension}");
        let copy =
            SourceCopy { folder, file, original: path.file_name().unwrap_or_default().into() };
        fs::write(copy.path(), &source.bytes)?;
        let mut values = self.values(path, &copy, &source)?;
        let class = |source: &Source, style| {
            ("class", Some(source.entry_class(language, style).unwrap_or(stem.into()).into()))
        };
        if let Some(driver) = driver {
            let values_in_driver = [values.clone(), vec![class(&source, Style::Function)]].concat();
            let driver = expand(driver, &values_in_driver).unwrap_or_default().into_encoded_bytes();
            let place = copy.folder.path().join("driver").with_extension(&language.extensions[0]);
            fs::write(&place, &driver)?;
            let driver = Source::new(driver, language);
            values.extend([("source", Some(place.into())), class(&driver, Style::Program)]);
        } else {
            values.extend([("source", Some(copy.path().into())), class(&source, Style::Program)]);
        }

        if let Some(compiler) =
            call(&language.compile, &values, Place::In(copy.folder.path().into()))
            && let Some(error) = self.compile(language, &compiler, &copy)?
        {
            return Ok(Built::Refused(error));
        }
        let run = call(&language.run, &values, Place::Empty);
        let run = run.ok_or_else(|| Obstacle::Unsupported("`run` names no program".into()))?;
        let style = if driver.is_some() { Style::Function } else { Style::Program };
        let mut program = Program::built(run, copy, style, &source.uncommented);
        program.may_be_function = (self.style, style) == (None, Style::Program)
            && self.problem.is_some_and(|problem| language.drivers.contains_key(problem))
            && source.has_function(language);
        Ok(Built::Program(program))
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

    fn values(&self, path: &Path, copy: &SourceCopy, source: &Source) -> io::Result<Values> {
        let program = copy.folder.path().join("program").with_extension(env::consts::EXE_EXTENSION);
        let lines = source.bytes.split_inclusive(|&byte| byte == b'\n').count().max(1);
        let mebibytes = self.memory_limit.map(|bytes| bytes.div_ceil(1 << 20));
        Ok(vec![
            ("submission", Some(copy.path().into())),
            ("folder", Some(copy.folder.path().into())),
            ("program", Some(program.into())),
            ("origin", std::path::absolute(path)?.parent().map(OsString::from)),
            ("memory", mebibytes.map(|mebibytes| mebibytes.to_string().into())),
            ("file", Some((&copy.file).into())),
            ("lines", Some(lines.to_string().into())),
        ])
    }

    /// Why the source does not compile, if it does not.
    fn compile(
        &self,
        language: &Language,
        compiler: &Call,
        copy: &SourceCopy,
    ) -> Result<Option<String>, Obstacle> {
        let seconds = language.compile_seconds.map_or(COMPILE_SECONDS, u16::from);
        let time = Duration::from_secs(seconds.into());
        let limits = Limits { time, memory: Some(COMPILE_MEMORY), output: COMPILE_OUTPUT };
        let run = self.runner.run(compiler, b"", limits);
        let run = run.map_err(|error| Obstacle::cannot_run(compiler, &error))?;
        Ok(Some(match run.end {
            End::Exited(status) if status.success() => return Ok(None),
            End::TooSlow => format!("the compiler was stopped after {seconds} s"),
            End::TooLarge => "the compiler was stopped at 4 GiB of memory".into(),
            End::Flooded => "the compiler was stopped after 8 MiB of output".into(),
            End::Exited(status) => {
                let said =
                    copy.in_users_terms(&[run.output.stderr, run.output.stdout].join(&b'\n'));
                let error = diagnosis::first_error(&said, &copy.original.to_string_lossy())
                    .unwrap_or_else(|| format!("the compiler failed with {status}"));
                // A version manager's shim says so when the compiler behind it is missing.
                if matches!(status.code(), Some(126 | 127)) {
                    return Err(Obstacle::Unsupported(error));
                }
                error
            }
        }))
    }
}

fn unknown(path: &Path) -> Obstacle {
    let which = path.extension().map_or("a name with no extension".into(), |extension| {
        format!(".{}", escape::text(extension.as_encoded_bytes()))
    });
    Obstacle::Unsupported(format!("no language is known for {which}; see --languages"))
}

fn call(words: &[String], values: &Values, place: Place) -> Option<Call> {
    let mut words = words.iter().filter_map(|word| expand(word, values));
    Some(Call { name: words.next()?, args: words.collect(), env: Vec::new(), place })
}

/// Braces around any other name stay, for they are common in code.
fn expand(template: &str, values: &Values) -> Option<OsString> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\w+\}"));
    let (mut text, mut done) = (OsString::new(), 0);
    for found in NAME.find_iter(template) {
        let name = found.as_str().trim_matches(['{', '}']);
        if let Some((_, value)) = values.iter().find(|(known, _)| *known == name) {
            text.push(&template[done..found.start()]);
            text.push(value.as_ref()?);
            done = found.end();
        }
    }
    text.push(&template[done..]);
    Some(text)
}
