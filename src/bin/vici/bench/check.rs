//! Checks a process's answer before it is timed.

use std::io::Read;
use std::iter::zip;

use vici::suite::{Fixture, JobKind};
use vici::{Input, escape};

use super::Result;
use super::launch::Launch;
use super::process::Process;
use super::route::Route;
use crate::judge::compare::Comparison;

/// A contender is stopped when it has written this much more than twice the answer.
const SPARE_OUTPUT: usize = 1 << 20;

/// Runs `launch` once. vici and a user's program must give the `answer`. A tool must copy a text, or
/// count the lines of cases.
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
    let mut found = launch.answer(2 * expected.len() + SPARE_OUTPUT)?;
    if let Route::Compress(_) = launch.files.route {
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
