//! What a program's own signal handlers may call. The library installs none.

pub use crate::pipeline::staged::abandon_outputs;
