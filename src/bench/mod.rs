//! What `vici gen`, `vici bench` and the criterion benches share.

pub mod baseline;
pub mod suite;
pub mod workload;
