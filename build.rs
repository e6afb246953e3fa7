//! Records the compiler's version, which `vici bench` puts in its report.

use std::env;
use std::process::Command;

fn main() {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(rustc).arg("--version").output().expect("cargo's rustc runs");
    // Such as `rustc 1.89.0 (29483883e 2025-08-04)`.
    let line = String::from_utf8_lossy(&output.stdout);
    let version = line.split_whitespace().nth(1).unwrap_or("unknown");
    println!("cargo::rustc-env=VICI_RUSTC_VERSION={version}");
    println!("cargo::rerun-if-changed=build.rs");
}
