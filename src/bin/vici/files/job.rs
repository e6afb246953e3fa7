//! What a command does with one input of a run.

use std::io::Write;

use vici::{Input, Options};

use super::inputs::Entry;

/// Says something on stderr, in turn.
pub type Say<'a> = &'a mut (dyn FnMut(String) + Send);

/// One input's run, as a job sees it.
pub struct Run<'a> {
    pub entry: &'a Entry,
    pub input: Input<'static>,
    pub output: &'a mut (dyn Write + Send),
    pub options: &'a Options,
    pub say: Say<'a>,
}

/// What a job writes for an input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    /// As many bytes as it reads.
    AsMuch,
    Answers,
    Nothing,
}

pub trait Job: Sync {
    fn writes(&self) -> Writes;

    fn run(&self, run: Run<'_>) -> vici::Result<()>;
}
