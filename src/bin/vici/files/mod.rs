//! Lists of inputs, where their results go, and the run of a command over them.
//!
//! A command makes a [`request`] of its arguments. [`plan`] turns that into a checked list before
//! anything is written. [`run`] gives each input to the command's [`processor`], or [`dry_run`] lists it.

pub mod destination;
pub mod dry_run;
mod encoders;
mod fingerprint;
pub mod inputs;
mod journal;
pub mod plan;
pub mod processor;
mod reorder;
pub mod request;
mod resolve;
pub mod run;
mod writers;
