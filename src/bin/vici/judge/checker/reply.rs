//! Reads a checker's reply by its protocol, and takes its score by the set's rules.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use crate::judge::diagnosis;
use crate::judge::set::config::{Protocol, Scores};
use crate::judge::set::yaml::{POINTS, parse_number};
use crate::judge::verdict::{Credit, Ruling, Verdict};

pub const KATTIS_ACCEPTED: i32 = 42;
const KATTIS_REJECTED: i32 = 43;
/// testlib's exit codes for a wrong answer, a wrong format, extra output and an early end.
const TESTLIB_REJECTIONS: [i32; 4] = [TESTLIB_WRONG, 2, 4, 8];
const TESTLIB_WRONG: i32 = 1;
const TESTLIB_POINTS: i32 = 7;
/// How testlib's messages start. What follows the first may be a quote.
const VERDICT_WORDS: [&str; 5] = ["ok ", "wrong ", "unexpected eof", "points ", PARTIAL];
const PARTIAL: &str = "partially correct";
/// How much of a feedback file is read.
const MAX_FEEDBACK_BYTES: u64 = 4 << 10;

/// Its texts are safe to show.
#[derive(Default)]
pub struct Reply {
    accepts: bool,
    /// Why it rejects the output.
    message: Option<String>,
    score: Option<String>,
    /// A share of the case's points.
    multiplier: Option<String>,
    /// testlib's `_pc`, whose number means something else to each judge.
    is_partially_correct: bool,
}

impl Reply {
    /// `None` if the checker has crashed. It has printed `text`, and written in the folder `feedback`.
    pub fn of_kattis(code: i32, text: &str, feedback: &Path) -> Option<Self> {
        if code != KATTIS_ACCEPTED && code != KATTIS_REJECTED {
            return None;
        }
        let read = |name| read_feedback(&feedback.join(name));
        let message = || {
            let mut messages = ["judgemessage.txt", "teammessage.txt"].into_iter().filter_map(read);
            messages.find(|it| !it.is_empty()).or_else(|| diagnosis::crash(text, None))
        };
        let accepts = code == KATTIS_ACCEPTED;
        Some(Self {
            accepts,
            message: if accepts { None } else { message() },
            score: read("score.txt"),
            multiplier: read("score_multiplier.txt"),
            is_partially_correct: false,
        })
    }

    /// `None` if the checker has crashed. It has printed `text` about the program's `output`.
    pub fn of_testlib(code: i32, text: &str, output: &[u8]) -> Option<Self> {
        let verdict_line =
            text.lines().find(|line| VERDICT_WORDS.iter().any(|it| line.starts_with(it)));
        let is_quoted = |text: &str| memchr::memmem::find(output, text.as_bytes()).is_some();
        let is_partial = verdict_line.is_some_and(|line| line.starts_with(PARTIAL));
        // Python, Java and Node also exit with 1 when they crash, and Go with 2.
        let has_crashed = || {
            verdict_line.is_none()
                && diagnosis::signs_of_uncaught(text).any(|sign| !is_quoted(sign))
        };
        let rejection = || Self { message: diagnosis::crash(text, None), ..Self::default() };
        match code {
            // The exit code is then the checker's own grade, which may be any.
            _ if code != TESTLIB_WRONG && is_partial => {
                Some(Self { is_partially_correct: true, ..rejection() })
            }
            0 => Some(Self { accepts: true, ..Self::default() }),
            TESTLIB_POINTS => {
                let score = verdict_line?.strip_prefix("points ")?.split_whitespace().next()?;
                Some(Self { accepts: true, score: diagnosis::one_line(score), ..Self::default() })
            }
            _ if TESTLIB_REJECTIONS.contains(&code) && !has_crashed() => Some(rejection()),
            _ => None,
        }
    }

    /// An error says how the checker has broken the set's rule for `scores`.
    pub fn ruling(self, protocol: Protocol, scores: &Scores) -> Result<Ruling, String> {
        let has_score = self.score.is_some() || self.multiplier.is_some();
        if self.is_partially_correct && matches!(scores, Scores::Taken { .. }) {
            return Err("it says \"partially correct\", and gives no points".into());
        } else if has_score && !self.accepts && protocol == Protocol::Kattis {
            return Err("it gives a score for an output that it rejects".into());
        } else if !has_score && self.accepts && scores.is_required() {
            return Err("it gives no score, and the set needs one".into());
        }
        let credit = if has_score { self.credit(scores)? } else { None };
        let (verdict, detail) = match credit {
            _ if !self.accepts => {
                (Verdict::WrongAnswer, self.message.unwrap_or("the checker rejects it".into()))
            }
            Some(Credit::Points(points)) => (Verdict::Accepted, format!("a score of {points}")),
            Some(Credit::Share(share)) if share < 1.0 => {
                (Verdict::Accepted, format!("{:.1}% of its points", share * 100.0))
            }
            _ => (Verdict::Accepted, String::new()),
        };
        Ok(Ruling { verdict, detail, credit })
    }

    fn credit(&self, scores: &Scores) -> Result<Option<Credit>, String> {
        let (range, full) = match scores {
            Scores::Ignored => return Ok(None),
            Scores::Forbidden => return Err("it gives a score, and the set takes none here".into()),
            Scores::Unspecified => (POINTS, None),
            Scores::Taken { range, full, .. } => (range.clone(), *full),
        };
        let credit = match (&self.score, &self.multiplier, full) {
            (Some(score), None, None) => Credit::Points(parse_number(score, "its score", range)?),
            (Some(score), None, Some(full)) => {
                // A checker prints a third of 100 rounded, perhaps upwards.
                let is_full = score.parse().is_ok_and(|score: f64| (score - full).abs() < 1e-6);
                let share =
                    if is_full { 1.0 } else { parse_number(score, "its score", range)? / full };
                Credit::Share(share)
            }
            (None, Some(share), Some(_)) => {
                Credit::Share(parse_number(share, "its multiplier", 0.0..=1.0)?)
            }
            _ => return Err("it gives a multiplier beside a score, or of no maximum".into()),
        };
        Ok(Some(credit))
    }
}

/// The start of the file as one line, unless it is missing. A link could lead to a file that the checker
/// may not read.
fn read_feedback(path: &Path) -> Option<String> {
    fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_FEEDBACK_BYTES).read_to_end(&mut bytes).ok()?;
    Some(diagnosis::one_line(&String::from_utf8_lossy(&bytes)).unwrap_or_default())
}
