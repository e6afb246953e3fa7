//! The command, as its users meet it. The modules mirror those of `src/bin/vici`.

#![cfg(unix)]

mod bench;
mod commands;
mod docs;
mod files;
mod judge;
mod support;
mod terminal;
