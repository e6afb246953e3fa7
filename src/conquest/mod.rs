//! "Charlie's Crazy Conquest": a player and an enemy take turns to attack or dodge.
//!
//! [`Fight`] is one case and the rules. [`Batch`] is the job that decides any number of cases,
//! from an [`Input`](crate::Input) to a writer.
//!
//! A case is a header `N H` (rounds, then health), the player's `N` actions, and the enemy's `N`
//! actions. An action is `A d` or `D d`.

pub mod baseline;
mod batch;
mod chunk;
mod fights;
mod format;
mod line;
mod link;
mod position;
mod replay;
mod rules;
mod scan;
mod sequence;
mod simulate;
#[cfg(feature = "stages")]
pub mod stages;
mod summary;
#[cfg(test)]
mod tests;
mod tokens;

pub use batch::Batch;
pub use fights::for_each_fight;
pub use format::Format;
pub use rules::{Action, Effect, Fight, MAX_ROUNDS, MAX_VALUE, Outcome, Side, Turn, Verdict};
pub use summary::Summary;
