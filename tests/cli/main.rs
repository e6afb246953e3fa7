//! The command, as its users meet it. The modules mirror those of `src/bin/vici`.
//!
//! A test prints `SKIPPED` if a language or a tool is not installed, unless `VICI_TEST_ALL=1` makes that a
//! failure. The tests that fill up a small file system are skipped unless they may mount one.

#![cfg(unix)]

mod bench;
mod commands;
mod docs;
mod files;
mod judge;
mod support;
mod terminal;
