//! The commit: hands a chunk's answers to the caller, as text or as values.

use std::io::Write;
use std::ops::ControlFlow;

use super::answers::{Answer, Answers, Summary};
use super::chunk::{Decided, Results};
use super::format::{Formatter, Text};
use super::rules::Outcome;
use crate::pipeline::send;
use crate::{InputError, Result};

/// A chunk on its way: decided in parallel, answered in order, and formatted in parallel.
#[derive(Default)]
pub(super) struct Product {
    pub(super) decided: Decided,
    pub(super) answers: Answers,
    text: Text,
}

impl Product {
    pub(super) fn format(&mut self, formatter: &Formatter) {
        formatter.format(&self.answers.list, &self.decided.results, &mut self.text);
    }
}

type OnError<'a> = &'a mut (dyn FnMut(InputError) + Send);

pub(super) enum Destination<'a> {
    Writer(&'a mut (dyn Write + Send), Option<OnError<'a>>),
    Visitor(&'a mut (dyn FnMut(&[Outcome]) -> ControlFlow<()> + Send)),
}

/// What has been committed.
pub(super) struct Report<'a> {
    destination: Destination<'a>,
    formatter: Formatter,
    pub(super) summary: Summary,
    /// The visitor has broken, so the rest of the batch does not count.
    pub(super) has_stopped: bool,
}

impl<'a> Report<'a> {
    pub(super) fn new(destination: Destination<'a>, formatter: Formatter) -> Self {
        Self { destination, formatter, summary: Summary::default(), has_stopped: false }
    }

    /// Takes the product of `chunk`, and fails if that ends the job.
    pub(super) fn take(&mut self, chunk: &[u8], product: &mut Product) -> Result<()> {
        let Product { decided, answers, text } = product;
        match &mut self.destination {
            Destination::Writer(output, on_error) => {
                let mut sent = 0;
                let mut ends = text.fault_offsets.iter();
                for answer in &answers.list {
                    let &Answer::Fault { fault, offset } = answer else { continue };
                    let end = ends.next().copied().unwrap_or(sent);
                    send(*output, &text.bytes()[sent..end])?;
                    sent = end;
                    let error = fault.describe(&chunk[offset..]);
                    // A fault that belongs to no case has no place among the answers.
                    if let Some(case) = error.case {
                        self.summary.cases += 1;
                        self.summary.errors += 1;
                        send(*output, self.formatter.bad_case(case, &error).as_bytes())?;
                    }
                    if let Some(on_error) = on_error {
                        on_error(error);
                    }
                }
                send(*output, &text.bytes()[sent..])?;
                self.summary += text.summary;
            }
            Destination::Visitor(visit) => {
                // Before a fault, the visitor can break at each case.
                let most = if answers.failure.is_some() { 1 } else { usize::MAX };
                let Results { verdicts, outcomes } = &decided.results;
                for answer in answers.list.drain(..) {
                    let Answer::Cases { results, .. } = answer else { continue };
                    let verdicts = verdicts[results.clone()].chunks(most);
                    for (verdicts, outcomes) in verdicts.zip(outcomes[results].chunks(most)) {
                        self.summary.count(verdicts);
                        if visit(outcomes).is_break() {
                            self.has_stopped = true;
                            return Ok(());
                        }
                    }
                }
            }
        }
        answers.failure.take().map_or(Ok(()), Err)
    }
}
