//! Shows that grading or shrinking is going on, once it has proved long.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::counterexample::failure;
use super::{counted, rules};
use crate::judge::{grade, shrink};
use crate::status::say;

const DELAY: Duration = Duration::from_millis(500);
const GRADING: &str = "{wide_bar} {pos}/{len} builds and runs  {eta:>3} left";
const SHRINKING: &str = "{spinner} {wide_msg}";

/// A bar on a terminal, which is cleared when this is dropped. Elsewhere a long shrinking gets a line.
pub struct Meter {
    bar: ProgressBar,
    started: Instant,
    /// What is being shrunk, and when to say so if that has not been done.
    shrinking: Mutex<(String, Option<Instant>)>,
}

impl Meter {
    pub fn new() -> Self {
        let bar = ProgressBar::hidden().with_style(style(GRADING));
        Self { bar, started: Instant::now(), shrinking: Mutex::default() }
    }

    pub fn grading(&self, event: grade::Event<'_>) {
        match event {
            grade::Event::Advanced { of } => {
                self.bar.set_length(of as u64);
                self.reveal();
                self.bar.inc(1);
            }
            grade::Event::Failed { .. } => {}
            grade::Event::Timed { limit, slowest, timing } => {
                self.bar.suspend(|| say(rules::derivation(limit, slowest, timing)));
            }
            grade::Event::Shrinking { submission, event } => {
                self.shrinking(&format!("{submission}: "), event);
            }
        }
    }

    /// `whose` goes before the name of a case.
    pub fn shrinking(&self, whose: &str, event: shrink::Event<'_>) {
        match event {
            shrink::Event::Tried { case, bytes } => self.tried(format!("{whose}{case}"), bytes),
            shrink::Event::NotRepeated(case) => self.bar.suspend(|| {
                let (name, failure) = (&case.name, failure(case.verdict));
                say(format_args!("{whose}{name}: not shrunk, as a second run gave no {failure}"));
            }),
        }
    }

    fn tried(&self, name: String, bytes: usize) {
        let message = format!("{name}: shrinking, for up to {} s", shrink::SHRINK_TIME.as_secs());
        let mut shrinking = self.shrinking.lock().unwrap_or_else(PoisonError::into_inner);
        if shrinking.0 != name {
            *shrinking = (name, Some(Instant::now() + DELAY));
            self.bar.set_style(style(SHRINKING));
        }
        self.bar.set_message(format!("{message}: now {}", counted(bytes, "byte")));
        self.reveal();
        self.bar.tick();
        if !io::stderr().is_terminal() && shrinking.1.take_if(|due| *due < Instant::now()).is_some()
        {
            say(message);
        }
    }

    fn reveal(&self) {
        if self.bar.is_hidden() && self.started.elapsed() > DELAY && io::stderr().is_terminal() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
