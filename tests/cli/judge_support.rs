//! What the judge's tests share.

use std::io::Write;

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Scratch, TIE, eventually};

/// A table that makes a language of the shell, which needs no compiler.
pub const SHELL: &str = "[sh]\nextensions = ['sh']\nrun = ['sh', '{source}']\n";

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
