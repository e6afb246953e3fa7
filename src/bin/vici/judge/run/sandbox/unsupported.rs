//! A system on which vici cannot confine a program.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

pub enum Sandbox {}

impl Sandbox {
    pub fn new() -> Result<Self, String> {
        Err("that takes Linux, on x86-64 or ARM64".into())
    }

    pub fn confine(
        &self,
        _: &mut Command,
        _: &[PathBuf],
        _: &Path,
        _: Option<&File>,
    ) -> io::Result<()> {
        match *self {}
    }
}
