//! Lists of inputs, where their results go, and the run of a job over them.

pub mod destination;
mod identity;
pub mod inputs;
pub mod run;
