//! Decides the fights of a batch.

use std::io::{BufWriter, Write};
use std::sync::{Mutex, MutexGuard};

use vici::Error;
use vici::conquest::{Batch, Format, Summary, for_each_fight};

use crate::files::job::{Job, Run, Writes};
use crate::lock;
use crate::report::explain::{self, Look};

/// What is written for each case.
#[derive(Clone, Copy)]
pub enum Answer {
    Line(Format),
    Explanation(Look),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BadCase {
    EndsItsFile,
    IsPassedOver,
}

pub struct Decider {
    pub answer: Answer,
    pub bad_case: BadCase,
    pub names_files: bool,
    pub totals: Mutex<Totals>,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// Of the files that were read to their end.
    pub summary: Summary,
    /// The worst of what has been passed over.
    pub passed_over: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// With `ERROR` in its place, the output is still whole.
    Case,
    /// It leaves no mark in the output.
    Count,
}

impl Job for Decider {
    fn writes(&self) -> Writes {
        if matches!(self.answer, Answer::Line(Format::Silent)) {
            Writes::Nothing
        } else {
            Writes::Answers
        }
    }

    fn run(&self, run: Run<'_>) -> vici::Result<()> {
        match self.answer {
            Answer::Line(format) => self.decide(run, format),
            Answer::Explanation(look) => self.explain(run, look),
        }
    }
}

impl Decider {
    pub fn totals(&self) -> MutexGuard<'_, Totals> {
        lock(&self.totals)
    }

    fn decide(&self, run: Run<'_>, format: Format) -> vici::Result<()> {
        let batch = Batch::new().format(format);
        let batch = if self.names_files { batch.name(&run.entry.path) } else { batch };
        let summary = match self.bad_case {
            BadCase::EndsItsFile => batch.run(run.input, run.output, run.options),
            BadCase::IsPassedOver => {
                batch.run_past_errors(run.input, run.output, run.options, |error| {
                    let fault = Some(error.case().map_or(Fault::Count, |_| Fault::Case));
                    (run.say)(format!("{}: {error}", run.entry.name()));
                    let mut totals = self.totals();
                    totals.passed_over = totals.passed_over.max(fault);
                })
            }
        }?;
        self.totals().summary += summary;
        Ok(())
    }

    fn explain(&self, run: Run<'_>, look: Look) -> vici::Result<()> {
        let file = if self.names_files { run.entry.name() + ", " } else { String::new() };
        let (mut output, mut case) = (BufWriter::new(run.output), 0);
        for_each_fight(run.input, |fight| {
            case += 1;
            let title = format!("{file}case {case}");
            explain::write(&mut output, &title, fight, look)
                .and_then(|()| writeln!(output))
                .and_then(|()| output.flush())
                .map_err(Error::Write)
        })
    }
}
