//! Holds inputs to the form and the limits of the original judge.

use std::io::{self, Read};

use serde::Serialize;
use vici::escape;

use super::set::{Cause, Set};
use super::{Fault, Problem, Result};

/// Far longer than any valid case, so a longer input has shown its first fault by then.
const READ: u64 = 1 << 20;

#[derive(Default, Serialize)]
pub struct Report {
    pub inputs: usize,
    pub faults: usize,
}

/// Shows `observe` each fault as it is found.
pub struct Validator<'a, F> {
    problem: &'a dyn Problem,
    observe: F,
    report: Report,
}

impl<'a, F: FnMut(&Fault)> Validator<'a, F> {
    pub fn new(problem: &'a dyn Problem, observe: F) -> Self {
        Self { problem, observe, report: Report::default() }
    }

    pub fn set(&mut self, set: &Set) -> Result<()> {
        for flaw in set.flaws.iter().filter(|flaw| flaw.cause != Cause::LoneAnswer) {
            self.fault(&flaw.into());
        }
        // An input with two answers is two cases.
        for same_input in set.cases.chunk_by(|a, b| a.path == b.path) {
            let case = &same_input[0];
            self.input(&escape::path(case.input.path()), &case.read_input()?);
        }
        Ok(())
    }

    /// `name` is already escaped.
    pub fn stream(&mut self, name: &str, reader: impl Read) -> io::Result<()> {
        let mut input = Vec::new();
        reader.take(READ).read_to_end(&mut input)?;
        self.input(name, &input);
        Ok(())
    }

    pub fn finish(self) -> Report {
        self.report
    }

    fn input(&mut self, name: &str, input: &[u8]) {
        self.report.inputs += 1;
        if let Err(violation) = self.problem.validate(input) {
            let name = format!("{name}:{}:{}", violation.line, violation.column);
            self.fault(&Fault { name, detail: violation.cause });
        }
    }

    fn fault(&mut self, fault: &Fault) {
        self.report.faults += 1;
        (self.observe)(fault);
    }
}
