//! Lists of inputs, where their results go, and the run of a job over them.
//!
//! A command makes a [`plan::Request`] of its arguments. [`plan`] turns that into a checked list,
//! before anything is written, and [`run`] carries it out.

pub mod destination;
mod held;
pub mod inputs;
pub mod journal;
mod places;
pub mod plan;
pub mod run;
mod stamp;
