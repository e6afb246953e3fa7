//! What a program may call when it gets a signal. The library installs no handler.

#[cfg(unix)]
pub use crate::pipeline::map::recover_from_bus_error;
pub use crate::pipeline::output::abandon_outputs;
