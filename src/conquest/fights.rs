//! Reads a batch as whole fights, a line at a time. This is the reference for the fast reader.

use super::rules::Fight;
use super::sequence::{Sequence, Step};
use crate::pipeline::{Source, lines};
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
    // The pipeline carries only its own errors, so any of them serves to stop it.
    let mut stopped_by = None;
    let result = read(input, &mut |fight| {
        stopped_by = visit(fight).err();
        if stopped_by.is_some() { Err(Error::Changed) } else { Ok(()) }
    });
    stopped_by.map_or_else(|| result.map_err(E::from), Err)
}

fn read(input: Input<'_>, visit: &mut (dyn FnMut(&Fight) -> Result<()> + Send)) -> Result<()> {
    let options = Options::new().threads(1).mmap(false);
    let source = Source::new(input.decode_utf16()?, &options, |_, range| Ok(range))?;
    let mut sequence = Sequence::new(true);
    let (mut fight, mut header_line) = (Fight { health: 0, actions: Vec::new() }, 0);
    source.run(
        lines::cut,
        |_, ()| {},
        |chunk, ()| {
            lines::split(chunk.bytes).try_for_each(|(_, line)| match sequence.take(line) {
                (Some(error), _) => Err(error.into()),
                (None, Step::Nothing) => Ok(()),
                (None, Step::Open(header)) => {
                    (fight.health, header_line) = (header.health, sequence.lines);
                    fight.actions.clear();
                    Ok(())
                }
                (None, Step::Action { action, is_last }) => {
                    fight
                        .actions
                        .try_reserve(1)
                        .map_err(|_| Error::OutOfMemory { line: header_line })?;
                    fight.actions.push(action);
                    if is_last { visit(&fight) } else { Ok(()) }
                }
            })
        },
    )?;
    sequence
        .unfinished(true)
        .or_else(|| sequence.miscount())
        .map_or(Ok(()), |error| Err(error.into()))
}
