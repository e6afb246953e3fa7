//! Stands in for `signals` on a system that has none.

pub fn install() {}

pub fn watch() {}

pub fn end_if_received() {}

pub fn ignore_fatal() {}
