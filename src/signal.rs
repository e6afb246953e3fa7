//! What a program's own signal handlers may call. The library installs none.

#[cfg(unix)]
pub use crate::pipeline::input::recover_from_bus_error;
pub use crate::pipeline::output::abandon_outputs;
