//! Writes a problem's strong set in the layout of a judge.

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::compare::Comparison;
use super::{Error, Problem, Result, write_new};

#[derive(Clone, Copy)]
pub enum Layout {
    Plain,
    Dmoj,
    Kattis,
}

type Files = Vec<(String, Vec<u8>)>;

/// Writes the set into `folder`, which must be empty or absent, and returns the number of cases.
pub fn pack(problem: &dyn Problem, layout: Layout, seed: u64, folder: &Path) -> Result<usize> {
    let fail = |error: io::Error| Error::at(folder, error);
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(Some(_)) => return Err(Error::at(folder, "the destination is not empty")),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(fail(error)),
        _ => {}
    }
    let inputs = problem.strong_set(seed);
    let (count, mut files) = (inputs.len(), Files::new());
    for (input, number) in inputs.into_iter().zip(1..) {
        let answer = problem.solve(&input).map_err(|error| Error::at(folder, error))?;
        let (group, end) = match layout {
            Layout::Kattis if number <= problem.samples().len() => ("data/sample/", "ans"),
            Layout::Kattis => ("data/secret/", "ans"),
            Layout::Plain | Layout::Dmoj => ("", "out"),
        };
        files.extend([
            (format!("{group}{number:02}.in"), input),
            (format!("{group}{number:02}.{end}"), answer),
        ]);
    }
    match layout {
        Layout::Plain => {}
        Layout::Dmoj => files = dmoj(problem, &files).map_err(fail)?,
        Layout::Kattis => {
            let spaces = match problem.comparison() {
                Comparison::Lines => " space_change_sensitive",
                Comparison::Tokens => "",
            };
            let config =
                format!("name: {}\nvalidator_flags: case_sensitive{spaces}\n", problem.name());
            files.push(("problem.yaml".into(), config.into()));
        }
    }
    write_all(folder, &files).map(|()| count)
}

fn dmoj(problem: &dyn Problem, files: &Files) -> io::Result<Files> {
    let archive = format!("{}.zip", problem.name());
    let checker = match problem.comparison() {
        Comparison::Lines => "identical",
        Comparison::Tokens => "standard",
    };
    let mut config = format!("archive: {archive}\nchecker: {checker}\ntest_cases:\n");
    for [(input, _), (answer, _)] in files.as_chunks().0 {
        let _ = writeln!(config, "- {{in: {input}, out: {answer}, points: 1}}");
    }
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(bytes)?;
    }
    Ok(vec![(archive, zip.finish()?.into_inner()), ("init.yml".into(), config.into())])
}

/// Part of a set would pass for a whole one, so a failure takes back what was written.
fn write_all(folder: &Path, files: &Files) -> Result<()> {
    for (done, (name, bytes)) in files.iter().enumerate() {
        let path = folder.join(name);
        let parent = path.parent().unwrap_or(folder);
        let made = fs::create_dir_all(parent).map_err(|error| Error::at(parent, error));
        if let Err(error) = made.and_then(|()| write_new(&path, bytes)) {
            files[..done].iter().for_each(|(name, _)| drop(fs::remove_file(folder.join(name))));
            return Err(error);
        }
    }
    Ok(())
}
