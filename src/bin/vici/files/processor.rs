//! The trait for what a command does with each input of a run.

use std::io::Write;

use vici::{Input, Options};

use super::inputs::Entry;

/// Writes a line to stderr, in the order of the inputs.
pub type Logger<'a> = &'a mut (dyn FnMut(String) + Send);

pub trait Processor: Sync {
    fn process(&self, file: FileContext<'_>) -> vici::Result<()>;
}

pub struct FileContext<'a> {
    pub entry: &'a Entry,
    pub input: Input<'static>,
    pub output: &'a mut (dyn Write + Send),
    pub options: &'a Options,
    pub log: Logger<'a>,
}
