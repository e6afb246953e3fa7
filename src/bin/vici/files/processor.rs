//! The trait for what a command does with each input of a run.

use std::io::Write;

use vici::caesar::{Summary, Text};
use vici::{Input, Options, Output};

use super::inputs::Entry;

/// Writes a line to stderr, in the order of the inputs.
pub type Logger<'a> = &'a mut (dyn FnMut(String) + Send);

pub trait Processor: Sync {
    fn process(&self, file: FileContext<'_>) -> vici::Result<()>;
}

pub struct FileContext<'a> {
    pub entry: &'a Entry,
    pub input: Input<'static>,
    pub output: FileOutput<'a>,
    pub options: &'a Options,
    pub log: Logger<'a>,
}

pub enum FileOutput<'a> {
    /// Every thread may write to it.
    Whole(&'a mut Output),
    Ordered(&'a mut (dyn Write + Send)),
}

impl FileOutput<'_> {
    pub fn writer(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Self::Whole(output) => output,
            Self::Ordered(writer) => writer,
        }
    }

    pub fn shift(
        &mut self,
        job: &Text,
        input: Input<'_>,
        options: &Options,
    ) -> vici::Result<Summary> {
        match self {
            Self::Whole(output) => job.run_into(input, output, options),
            Self::Ordered(writer) => job.run(input, writer, options),
        }
    }
}
