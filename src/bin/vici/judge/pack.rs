//! Writes a problem's strong set in the layout of a judge.

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::compare::{Comparison, LINE_CHECKER};
use super::problem::Package;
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
        Layout::Kattis => files.extend(kattis(problem)),
    }
    write_all(folder, &files).map(|()| count)
}

fn dmoj(problem: &dyn Problem, files: &Files) -> io::Result<Files> {
    let archive = format!("{}.zip", problem.name());
    // No checker that DMOJ has keeps spaces and forgives a missing final newline.
    let (checker, script) = match problem.comparison() {
        Comparison::LINES => {
            let name = format!("{LINE_CHECKER}.py");
            (
                name.clone(),
                Some((name, include_bytes!("../../../../data/judge/exact_lines.py").into())),
            )
        }
        _ => ("standard".into(), None),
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
    let files = [(archive, zip.finish()?.into_inner()), ("init.yml".into(), config.into())];
    Ok(files.into_iter().chain(script).collect())
}

/// All of a package but its cases.
fn kattis(problem: &dyn Problem) -> Files {
    let Package { statement, validator, solution } = problem.package();
    let (validation, checker) = match problem.comparison() {
        Comparison::LINES => {
            let name = format!("output_validators/{LINE_CHECKER}/{LINE_CHECKER}.c");
            (
                "validation: custom",
                Some((name, include_str!("../../../../data/judge/exact_lines.c"))),
            )
        }
        _ => ("validator_flags: case_sensitive", None),
    };
    let config = format!("name: {}\n{validation}\n", problem.name());
    let files = [
        ("problem.yaml", config.as_str()),
        ("problem_statement/problem.en.tex", statement),
        ("input_validators/validate.c", validator),
        ("submissions/accepted/solution.c", solution),
    ];
    let files = files.into_iter().map(|(name, text)| (name.into(), text)).chain(checker);
    files.map(|(name, text)| (name, text.into())).collect()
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
