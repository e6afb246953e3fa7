//! Reads a batch as whole fights, a line at a time. This is the reference for the fast reader.

use std::ops::ControlFlow::{self, Break, Continue};
use std::str::FromStr;

use super::batch::{BatchJob, Commit};
use super::line::{self, ParsedLine};
use super::rules::{Action, Fight};
use super::sequence::{LineEvent, Sequence};
use crate::pipeline::{self, lines};
use crate::{Error, Input, Options, Result};

/// Calls `visit` with each case of `input`, as soon as it is complete.
///
/// This is for looking into cases: it holds each one in memory, on one thread. To decide many, use
/// [`Batch`](super::Batch), which accepts the same input and gives the same errors.
///
/// ```
/// use vici::{Input, conquest::for_each_fight};
///
/// let mut turns = 0;
/// for_each_fight(Input::from_bytes(b"1 5\nA 5\nA 9\n"), |fight| {
///     turns += fight.turns().count();
///     Ok::<_, vici::Error>(())
/// })?;
/// assert_eq!(turns, 1);
/// # Ok::<(), vici::Error>(())
/// ```
///
/// # Errors
///
/// The first error of the input, or of `visit`.
pub fn for_each_fight<E: From<Error> + Send>(
    input: Input<'_>,
    mut visit: impl FnMut(&Fight) -> Result<(), E> + Send,
) -> Result<(), E> {
    let mut result = Ok(());
    read_fights(input, &mut |fight| {
        result = visit(fight);
        if result.is_ok() { Continue(()) } else { Break(()) }
    })?;
    result
}

/// It is not generic, so that the pipeline is compiled once for all visitors.
fn read_fights(
    input: Input<'_>,
    visit: &mut (dyn FnMut(&Fight) -> ControlFlow<()> + Send),
) -> Result<()> {
    let mut reader = FightReader::new();
    let mut is_stopped = false;
    let mut commit: Commit<'_> = &mut |text, _| {
        for (_, line) in lines::split(text) {
            if reader.push_line(line)? && visit(&reader.fight).is_break() {
                is_stopped = true;
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    };
    let options = Options::new().threads(1);
    pipeline::run(&BatchJob(&|_, _| {}), &mut commit, input.decode_utf16()?, &options)?;
    match reader.sequence.final_faults(true).into_iter().flatten().next() {
        Some(fault) if !is_stopped => Err(fault.describe(&[]).into()),
        _ => Ok(()),
    }
}

/// Builds fights from lines. It can continue after an error in the input.
pub(super) struct FightReader {
    pub(super) sequence: Sequence,
    /// The case that is being read.
    pub(super) fight: Fight,
    lines: u64,
}

impl FightReader {
    pub(super) fn new() -> Self {
        let fight = Fight { health: 0, actions: Vec::new() };
        Self { sequence: Sequence::new(true), fight, lines: 0 }
    }

    /// Adds the next line, and returns whether it completes the fight.
    pub(super) fn push_line(&mut self, line: &[u8]) -> Result<bool> {
        self.lines += 1;
        let (fault, event) = self.sequence.push_line(self.lines, line);
        match event {
            None => {}
            Some(LineEvent::Header) => {
                self.fight.health = self.sequence.header.health;
                self.fight.actions.clear();
            }
            Some(LineEvent::Action { action, is_last }) => {
                let line = self.sequence.header_line;
                self.fight.actions.try_reserve(1).map_err(|_| Error::OutOfMemory { line })?;
                self.fight.actions.push(action);
                return Ok(is_last);
            }
        }
        fault.map_or(Ok(false), |fault| Err(fault.describe(line).into()))
    }
}

impl FromStr for Fight {
    type Err = Error;

    /// Takes one case, in any form that a batch may have.
    ///
    /// ```
    /// let fight: vici::conquest::Fight = "1 5\nA 5\nD 0\n".parse()?;
    /// assert_eq!(fight.decide().verdict, "VICTORY".parse()?);
    /// # Ok::<(), vici::Error>(())
    /// ```
    fn from_str(text: &str) -> Result<Self> {
        let mut only = None;
        let found = |how_many| Error::Argument(format!("expected one case, found {how_many}"));
        for_each_fight(Input::from_bytes(text.as_bytes()), |fight| {
            match only.replace(fight.clone()) {
                None => Ok(()),
                Some(_) => Err(found("more")),
            }
        })?;
        only.ok_or_else(|| found("none"))
    }
}

impl FromStr for Action {
    type Err = Error;

    /// Takes a line such as `A 50`, in any form that a batch may have.
    fn from_str(text: &str) -> Result<Self> {
        match line::parse_first(text.as_bytes()) {
            Some((ParsedLine::Action(action), [])) => Ok(action),
            _ => Err(Error::Argument(line::action_error(text.as_bytes()))),
        }
    }
}
