//! Reads a batch as whole fights, a line at a time. This is the reference for the fast reader.

use std::marker::PhantomData;
use std::ops::ControlFlow::{self, Break, Continue};
use std::str::FromStr;

use super::line::{self, Line};
use super::rules::{Action, Fight};
use super::sequence::{Sequence, Step};
use crate::pipeline::{self, Chunk, Cut, Job, lines};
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
    let mut visit = |fight: &Fight| visit(fight).map_or_else(Break, Continue);
    let mut reader = Reader {
        sequence: Sequence::new(true),
        fight: Fight { health: 0, actions: Vec::new() },
        header_line: 0,
        visit: &mut visit,
        stopped_by: None,
    };
    let options = Options::new().threads(1);
    pipeline::run(&LineByLine(PhantomData), &mut reader, input.decode_utf16()?, &options)?;
    let Reader { sequence, stopped_by, .. } = reader;
    let unfinished = || sequence.unfinished(true).or_else(|| sequence.miscount());
    stopped_by
        .or_else(|| unfinished().map(|fault| Error::from(fault.describe(&[])).into()))
        .map_or(Ok(()), Err)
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
            only.replace(fight.clone()).map_or(Ok(()), |_| Err(found("more")))
        })?;
        only.ok_or_else(|| found("none"))
    }
}

impl FromStr for Action {
    type Err = Error;

    /// Takes a line such as `A 50`, in any form that a batch may have.
    fn from_str(text: &str) -> Result<Self> {
        match line::parse_first(text.as_bytes()) {
            Some((Line::Action(action), [])) => Ok(action),
            _ => Err(Error::Argument(line::why_not_action(text.as_bytes()))),
        }
    }
}

/// The job that leaves everything to its commit.
struct LineByLine<'a, B>(PhantomData<fn(&'a B)>);

struct Reader<'a, B> {
    sequence: Sequence,
    /// The case whose actions are coming in.
    fight: Fight,
    header_line: u64,
    visit: &'a mut (dyn FnMut(&Fight) -> ControlFlow<B> + Send),
    stopped_by: Option<B>,
}

impl<'a, B: Send> Job for LineByLine<'a, B> {
    type Product = ();
    type State = Reader<'a, B>;

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        lines::cut_any_length(bytes)
    }

    fn work(&self, _: Chunk<'_>, (): &mut ()) {}

    fn commit(
        &self,
        chunk: Chunk<'_>,
        (): &mut (),
        reader: &mut Self::State,
    ) -> Result<ControlFlow<()>> {
        for (_, line) in lines::split(chunk.bytes) {
            if let Break(value) = reader.take(line)? {
                reader.stopped_by = Some(value);
                return Ok(Break(()));
            }
        }
        Ok(Continue(()))
    }
}

impl<B> Reader<'_, B> {
    fn take(&mut self, line: &[u8]) -> Result<ControlFlow<B>> {
        match self.sequence.take(line) {
            (Some(fault), _) => return Err(fault.describe(line).into()),
            (None, Step::Nothing) => {}
            (None, Step::Open(header)) => {
                (self.fight.health, self.header_line) = (header.health, self.sequence.lines);
                self.fight.actions.clear();
            }
            (None, Step::Action { action, is_last }) => {
                let room = self.fight.actions.try_reserve(1);
                room.map_err(|_| Error::OutOfMemory { line: self.header_line })?;
                self.fight.actions.push(action);
                if is_last {
                    return Ok((self.visit)(&self.fight));
                }
            }
        }
        Ok(Continue(()))
    }
}
