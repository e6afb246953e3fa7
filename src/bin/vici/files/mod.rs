//! Lists of inputs, where their results go, and the run of a command over them.
//!
//! A command makes a [`request`] of its arguments. [`plan`] turns that into a checked list before
//! anything is written, and a [`claim`] squares it with the journals of other runs. [`run`] gives each
//! input to the command's [`processor`], and a [`rehearsal`] only its start, with nothing written.

mod budget;
mod buffer;
pub mod claim;
pub mod destination;
mod fingerprint;
pub mod inputs;
mod journal;
mod mirror;
pub mod plan;
pub mod processor;
pub mod rehearsal;
pub mod request;
mod resolve;
pub mod run;
mod writers;
