//! The [loop](super) for the items of an iterator.

use std::convert::Infallible;
use std::ops::ControlFlow::{self, Continue};

use super::{Claim, Stage, Ticket};
use crate::Options;

/// Runs `work` on `items` in parallel, and passes each result to `commit`, in order, until that breaks.
///
/// This is a job's loop for things that are not bytes, such as the files of a list. At most four
/// items a thread are between the iterator and `commit`. A job that `work` or `commit` starts shares
/// these threads, so there are never more than [`Options::threads`] at work in all.
///
/// ```
/// use std::ops::ControlFlow;
///
/// let first_large = vici::pipeline::map_ordered(
///     &vici::Options::new(),
///     1_u64..,
///     |number| number * number,
///     |square| if square > 50 { ControlFlow::Break(square) } else { ControlFlow::Continue(()) },
/// );
/// assert_eq!(first_large, ControlFlow::Break(64));
/// ```
pub fn map_ordered<I: Send, R: Send, B: Send>(
    options: &Options,
    items: impl IntoIterator<Item = I, IntoIter: Send>,
    work: impl Fn(I) -> R + Sync,
    commit: impl FnMut(R) -> ControlFlow<B> + Send,
) -> ControlFlow<B> {
    map_with_tickets(options, items, |item, _| work(item), commit)
}

/// [`map_ordered`], for work whose result may grow too large to hold. With its [`Ticket`], it can wait
/// for its turn and deliver the result itself. Work that waits so must not also use a bare `par_iter`.
///
/// ```
/// use std::{ops::ControlFlow, sync::Mutex};
/// use vici::{Options, pipeline::map_with_tickets};
///
/// let output = Mutex::new(String::new());
/// let _: ControlFlow<()> = map_with_tickets(
///     &Options::new(),
///     ["veni ", "vidi ", "vici"],
///     |word, ticket| ticket.wait().then(|| output.lock().unwrap().push_str(word)),
///     |_| ControlFlow::Continue(()),
/// );
/// assert_eq!(*output.lock().unwrap(), "veni vidi vici");
/// ```
pub fn map_with_tickets<I: Send, R: Send, B: Send>(
    options: &Options,
    items: impl IntoIterator<Item = I, IntoIter: Send>,
    work: impl Fn(I, Ticket<'_>) -> R + Sync,
    mut commit: impl FnMut(R) -> ControlFlow<B> + Send,
) -> ControlFlow<B> {
    let mut items = items.into_iter();
    let Ok(flow) = super::run::<(Option<I>, Option<R>), B, Infallible>(
        options,
        |(item, _)| {
            *item = items.next();
            let may_have_more = items.size_hint().1 != Some(0);
            Ok(if item.is_some() { Claim::task(may_have_more) } else { Claim::End })
        },
        &[Stage::Parallel(&|(item, result), ticket| {
            *result = item.take().map(|item| work(item, ticket));
        })],
        |(_, result)| Ok(result.take().map_or(Continue(()), &mut commit)),
    );
    flow
}
