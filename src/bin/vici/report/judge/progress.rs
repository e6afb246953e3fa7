//! Shows the progress of grading and shrinking, once they have proved long.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::Instant;

use super::counted;
use super::excerpt::failure_noun;
use crate::judge::shrink::{SHRINK_TIME, ShrinkEvent};
use crate::lock;
use crate::progress::{DELAY, Progress, style};

const GRADING: &str = "{wide_bar} {pos}/{len} builds and runs  {eta:>3} left";
const SHRINKING: &str = "{spinner} {wide_msg}";

/// A bar on a terminal, which is cleared when this is dropped. Elsewhere a slow shrink gets a line.
pub struct JudgeProgress {
    pub bar: Progress,
    /// The message for the case that is being shrunk, and when it is due, until it is printed.
    shrinking: Mutex<(String, Option<Instant>)>,
}

impl JudgeProgress {
    pub fn new() -> Self {
        Self { bar: Progress::new(GRADING), shrinking: Mutex::default() }
    }

    pub fn step_done(&self, total: usize) {
        self.bar.update(|bar| {
            bar.set_length(total as u64);
            bar.inc(1);
        });
    }

    /// `prefix` goes before the name of a case.
    pub fn shrinking(&self, prefix: &str, event: ShrinkEvent) {
        let (case, bytes) = match event {
            ShrinkEvent::Tried { case, bytes } => (case, bytes),
            ShrinkEvent::NotRepeated(case) => {
                let cause = format!("a second run gave no {}", failure_noun(case.verdict));
                return self.bar.log(format!("{prefix}{}: not shrunk, as {cause}", case.name));
            }
        };
        let message = format!("{prefix}{case}: shrinking, for up to {} s", SHRINK_TIME.as_secs());
        let (current, due) = &mut *lock(&self.shrinking);
        if *current != message {
            current.clone_from(&message);
            *due = Some(Instant::now() + DELAY);
        }
        self.bar.update(|bar| {
            bar.set_style(style(SHRINKING));
            bar.set_message(format!("{message}: now {}", counted(bytes, "byte")));
            bar.tick();
        });
        if !io::stderr().is_terminal() && due.take_if(|due| *due < Instant::now()).is_some() {
            self.bar.log(message);
        }
    }
}
