//! The progress bar. It appears only on a terminal, and only once a run has proved long.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use vici::Input;

use crate::status::say;

const DELAY: Duration = Duration::from_millis(500);
const SIZED: &str =
    "{wide_bar} {percent:>3}%  {msg}{decimal_bytes:>9}  {decimal_bytes_per_sec:>11}  {eta:>3} left";
const UNSIZED: &str = "{msg}{decimal_bytes:>9}  {decimal_bytes_per_sec:>11}  {elapsed}";

pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// There is a bar only if no results and no typed input share the terminal.
    pub fn with_total(total: impl FnOnce() -> Option<u64>, screen_is_free: bool) -> Self {
        Self((screen_is_free && io::stderr().is_terminal()).then(|| {
            let total = total();
            let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
            bar.set_style(style(total.is_some()));
            bar
        }))
    }

    /// Moves the bar as a job takes in `input`.
    pub fn watch<'a>(&self, input: Input<'a>) -> Input<'a> {
        let Some(bar) = &self.0 else { return input };
        if let (None, Some(size), 0) = (bar.length(), input.size(), bar.position()) {
            // Redirected standard input shows its size only now.
            bar.set_length(size);
            bar.set_style(style(true));
        }
        let progress = Self(Some(bar.clone()));
        input.on_progress(move |bytes| progress.advance(bytes))
    }

    pub fn advance(&self, bytes: u64) {
        let Some(bar) = &self.0 else { return };
        bar.inc(bytes);
        if bar.is_hidden() && bar.elapsed() > DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    /// Adds a file to those that are `done`, and shows how many of the `total` that makes.
    pub fn count_file(&self, done: &AtomicUsize, total: usize) {
        let Some(bar) = &self.0 else { return };
        let done = done.fetch_add(1, Relaxed) + 1;
        bar.set_message(format!("{} of {}  ", HumanCount(done as u64), HumanCount(total as u64)));
        self.advance(0);
    }

    /// Writes a line to stderr, above the bar.
    pub fn say(&self, message: String) {
        match &self.0 {
            Some(bar) => bar.suspend(|| say(message)),
            None => say(message),
        }
    }

    pub fn finish(&self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn style(sized: bool) -> ProgressStyle {
    ProgressStyle::with_template(if sized { SIZED } else { UNSIZED })
        .unwrap_or_else(|_| ProgressStyle::default_bar())
}
