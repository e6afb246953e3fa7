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

    /// Says what is doubtful about an input, before it is run or in place of that.
    fn warn(&self, _entry: &Entry, _input: &mut Input<'_>, _say: Say<'_>) -> vici::Result<()> {
        Ok(())
    }

    fn run(&self, run: Run<'_>) -> vici::Result<()>;
}
