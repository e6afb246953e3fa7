//! Checks a process's answer before it is timed.

use std::io::Read;
use std::iter::zip;

use vici::suite::{Fixture, JobKind};
use vici::{Input, escape};

use super::Result;
use super::launch::{Launch, Stdout};
use super::process::Process;
use super::route::Route;
use crate::judge::compare::Comparison;

/// A contender is stopped when it has written this much more than twice the answer.
const SPARE_OUTPUT: usize = 1 << 20;

/// vici and a user's program must give the `answer`. A tool must copy a text, or count the lines of cases.
pub fn check(launch: &Launch, fixture: &Fixture, answer: &[u8]) -> Result<()> {
    let line_count;
    let expected = match (&launch.process, fixture.job()) {
        (Process::Tool(_), JobKind::Caesar) => fixture.input(),
        (Process::Tool(_), _) => {
            line_count = memchr::memchr_iter(b'\n', fixture.input()).count().to_string();
            line_count.as_bytes()
        }
        _ => answer,
    };
    let pipe = Stdout::Captured(2 * expected.len() + SPARE_OUTPUT);
    let check_in = |stdout, fault: &str| match difference(launch, expected, stdout)? {
        Some(difference) => Err(launch.fault(&format!("{fault}: {difference}"))),
        None => Ok(()),
    };
    let is_program = matches!(launch.process, Process::Program(_));
    // In a file, nothing would stop a program that writes without end.
    let first = if launch.files.route.writes_file() && !is_program { Stdout::File } else { pipe };
    check_in(first, "wrong answer")?;
    // One that can write only to a pipe, as with `vmsplice`, would be timed doing nothing.
    if is_program && launch.files.route != Route::ToPipe {
        check_in(Stdout::File, "wrong answer when its output is not a pipe")?;
    }
    Ok(())
}

/// Runs `launch` once, and describes the first place where it does not write what is `expected`.
fn difference(launch: &Launch, expected: &[u8], stdout: Stdout) -> Result<Option<String>> {
    let mut found = launch.answer(stdout)?;
    if let Route::Compress(_) = launch.files.route {
        found = decompress(&found).map_err(|error| launch.fault(&error.to_string()))?;
    }
    Ok(match (&launch.process, launch.files.job) {
        _ if found == expected => None,
        (_, JobKind::Caesar) => Some(first_difference(expected, &found)),
        (Process::Tool(_), _) | (_, JobKind::Conquest) => {
            Comparison::TOKENS.difference(expected, &found)
        }
        (_, JobKind::Cases) => Comparison::LINES.difference(expected, &found),
    })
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
