//! What the judge's tests share.

use std::io::Write;
use std::process::Command;

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Scratch, TIE, eventually};

/// A table that makes a language of the shell, which needs no compiler.
pub const SHELL: &str = "[sh]\nextensions = ['sh']\nrun = ['sh', '{source}']\n";

/// Whether the machine has `tool`. If not, says that `language` is skipped, or fails if it may not be.
pub fn has(language: &str, tool: &str) -> bool {
    let version = if tool == "javac" { "-version" } else { "--version" };
    let is_there = Command::new(tool).arg(version).output().is_ok_and(|ran| ran.status.success());
    if !is_there {
        assert!(std::env::var_os("VICI_TEST_ALL_LANGUAGES").is_none(), "{tool} is not installed");
        // The test harness would hide what `eprintln!` writes.
        let notice = format!("SKIPPED {language}: {tool} is not installed\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    is_there
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn one_case() -> Scratch {
    Scratch::with(&[("s/1.in", TIE), ("s/1.out", "TIE\n")])
}

/// Waits for the process whose number is in `file` to die.
pub fn assert_dies(dir: &Scratch, file: &str) {
    let pid = dir.read(file);
    eventually(|| {
        matches!(
            dir.run(&format!("ps -o stat= -p {pid}")).stdout.trim().chars().next(),
            None | Some('Z')
        )
        .then_some(())
    });
}
