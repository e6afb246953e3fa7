//! Writes a problem's strong set in the layout of a judge.

use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::compare::{Comparison, LINE_CHECKER};
use super::{Error, Problem, Result, write_new};

const LINE_CHECKER_PY: &str = include_str!("../../../../data/judge/exact_lines.py");
const LINE_CHECKER_C: &str = include_str!("../../../../data/judge/exact_lines.c");

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum PackLayout {
    /// 01.in and 01.out
    #[default]
    Plain,
    /// init.yml and a zip
    Dmoj,
    /// A whole package, with a statement, a validator and a solution
    Kattis,
}

/// A file's path in the pack, and its contents.
type PackFile = (String, Vec<u8>);

/// Writes the set into `folder`, which must be empty or absent, and returns the number of cases.
pub fn pack(problem: &Problem, layout: PackLayout, seed: u64, folder: &Path) -> Result<usize> {
    let fail = |error: io::Error| Error::for_path(folder, error);
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(Some(_)) => return Err(Error::for_path(folder, "the destination is not empty")),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(fail(error)),
        _ => {}
    }
    let cases = problem.strong_set(seed);
    let count = cases.len();
    let mut files = Vec::new();
    for ([input, answer], number) in cases.into_iter().zip(1..) {
        let (group, extension) = match layout {
            PackLayout::Kattis if number <= problem.samples.len() => ("data/sample/", "ans"),
            PackLayout::Kattis => ("data/secret/", "ans"),
            PackLayout::Plain | PackLayout::Dmoj => ("", "out"),
        };
        files.push((format!("{group}{number:02}.in"), input));
        files.push((format!("{group}{number:02}.{extension}"), answer));
    }
    match layout {
        PackLayout::Plain => {}
        PackLayout::Dmoj => files = dmoj_files(problem, &files).map_err(fail)?,
        PackLayout::Kattis => files.extend(kattis_files(problem)),
    }
    write_all(folder, &files).map(|()| count)
}

/// `cases` has each input, followed by its answer.
fn dmoj_files(problem: &Problem, cases: &[PackFile]) -> io::Result<Vec<PackFile>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in cases {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(bytes)?;
    }
    let archive = format!("{}.zip", problem.name);
    let mut files = vec![(archive.clone(), zip.finish()?.into_inner())];
    let mut checker = String::from("standard");
    // No checker that DMOJ has keeps spaces and forgives a missing final newline.
    if problem.comparison == Comparison::LINES {
        checker = format!("{LINE_CHECKER}.py");
        files.push((checker.clone(), LINE_CHECKER_PY.into()));
    }
    let mut config = format!("archive: {archive}\nchecker: {checker}\ntest_cases:\n");
    for [(input, _), (answer, _)] in cases.as_chunks().0 {
        config += &format!("- {{in: {input}, out: {answer}, points: 1}}\n");
    }
    files.push(("init.yml".into(), config.into()));
    Ok(files)
}

/// All of a package but its cases.
fn kattis_files(problem: &Problem) -> Vec<PackFile> {
    let Problem { name, statement, validator, solution, .. } = *problem;
    let is_custom = problem.comparison == Comparison::LINES;
    let rule = if is_custom { "validation: custom" } else { "validator_flags: case_sensitive" };
    let mut files = vec![
        ("problem.yaml".into(), format!("name: {name}\n{rule}\n").into()),
        ("problem_statement/problem.en.tex".into(), statement.into()),
        ("input_validators/validate.c".into(), validator.into()),
        ("submissions/accepted/solution.c".into(), solution.into()),
    ];
    if is_custom {
        let name = format!("output_validators/{LINE_CHECKER}/{LINE_CHECKER}.c");
        files.push((name, LINE_CHECKER_C.into()));
    }
    files
}

/// Part of a set would pass for a whole one, so a failure removes what was written.
fn write_all(folder: &Path, files: &[PackFile]) -> Result<()> {
    for (done, (name, bytes)) in files.iter().enumerate() {
        let path = folder.join(name);
        let parent = path.parent().unwrap_or(folder);
        let made = fs::create_dir_all(parent).map_err(|error| Error::for_path(parent, error));
        if let Err(error) = made.and_then(|()| write_new(&path, bytes)) {
            files[..done].iter().for_each(|(name, _)| drop(fs::remove_file(folder.join(name))));
            return Err(error);
        }
    }
    Ok(())
}
