//! Lists of inputs, where their results go, and the run of a job over them.
//!
//! A command makes a [`request`] of its arguments. [`plan`] turns that into a checked list,
//! before anything is written, and [`run`] carries it out, or [`dry_run`] lists it.

pub mod destination;
pub mod dry_run;
mod encoders;
mod held;
pub mod inputs;
pub mod job;
pub mod journal;
mod places;
pub mod plan;
pub mod request;
pub mod run;
mod stamp;
mod writers;
