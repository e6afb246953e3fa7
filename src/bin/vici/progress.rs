//! The progress bar on stderr. It appears only on a terminal, and only once a run has proved long.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use vici::Input;

use crate::status::log;

pub const DELAY: Duration = Duration::from_millis(500);
const SIZED: &str =
    "{wide_bar} {percent:>3}%  {msg}{decimal_bytes:>9}  {decimal_bytes_per_sec:>11}  {eta:>3} left";
const UNSIZED: &str = "{msg}{decimal_bytes:>9}  {decimal_bytes_per_sec:>11}  {elapsed}";

/// A bar, which is cleared when its last clone is dropped. The default one is never shown.
#[derive(Clone, Default)]
pub struct Progress(Option<ProgressBar>);

impl Progress {
    pub fn new(template: &str) -> Self {
        if !io::stderr().is_terminal() {
            return Self(None);
        }
        Self(Some(ProgressBar::hidden().with_style(style(template))))
    }

    /// A bar that counts bytes. `total` is called only if the bar can be shown.
    pub fn for_bytes(total: impl FnOnce() -> Option<u64>) -> Self {
        let progress = Self::new(UNSIZED);
        progress.update(|bar| set_total(bar, total()));
        progress
    }

    /// Shows the bar if the [`DELAY`] is over, and applies `change`. Without a bar it does nothing.
    pub fn update(&self, change: impl FnOnce(&ProgressBar)) {
        let Some(bar) = &self.0 else { return };
        if bar.is_hidden() && bar.elapsed() > DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        change(bar);
    }

    /// Moves the bar as a job reads `input`.
    pub fn track<'a>(&self, input: Input<'a>) -> Input<'a> {
        let Some(bar) = &self.0 else { return input };
        // The size of redirected stdin is known only once it is open.
        if bar.length().is_none() && bar.position() == 0 {
            set_total(bar, input.size());
        }
        let progress = self.clone();
        input.on_progress(move |bytes| progress.update(|bar| bar.inc(bytes)))
    }

    /// Adds a file to those that are `done`, and shows how many of the `total` that makes.
    pub fn count_file(&self, done: &AtomicUsize, total: usize) {
        self.update(|bar| {
            let done = HumanCount(done.fetch_add(1, Relaxed) as u64 + 1);
            bar.set_message(format!("{done} of {}  ", HumanCount(total as u64)));
        });
    }

    /// Writes a line to stderr, above the bar.
    pub fn log(&self, message: String) {
        match &self.0 {
            Some(bar) => bar.suspend(|| log(message)),
            None => log(message),
        }
    }

    pub fn finish(&self) {
        if let Some(bar) = &self.0 {
            bar.finish_and_clear();
        }
    }
}

pub fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

fn set_total(bar: &ProgressBar, bytes: Option<u64>) {
    if let Some(bytes) = bytes {
        bar.set_length(bytes);
        bar.set_style(style(SIZED));
    }
}
