//! Memory, under a cap on the address space that only Linux enforces.

#![cfg(target_os = "linux")]

use crate::support::{Scratch, has, peak};

const CAP: &str = "ulimit -v 262144;";

#[test]
fn no_allocation_is_sized_from_a_header() {
    let dir =
        Scratch::with(&[("past", "1000000000000 5\nA 1\n"), ("within", "100000000 5\nA 1\n")]);
    dir.fails(&format!("{CAP} vici conquest past"), "at most 10^8");
    for how in ["within", "< <(cat within)", "within --explain"] {
        dir.fails(&format!("{CAP} vici conquest {how}"), "expected 200000000 actions");
    }
}

#[test]
fn a_gigabyte_with_no_newline_is_refused() {
    let dir = Scratch::new();
    dir.ok("truncate -s 1G line");
    for input in ["line", "/dev/zero"] {
        dir.fails(&format!("{CAP} vici conquest {input}"), "line 1, case 1");
        dir.fails(&format!("{CAP} vici caesar --cases {input}"), "line 1, case 1");
    }
    assert_eq!(
        dir.fails(&format!("{CAP} vici conquest line --keep-going"), "at most 4096 bytes"),
        "ERROR\n"
    );
}

#[test]
fn a_file_too_large_to_map_is_read() {
    let dir = Scratch::new();
    dir.ok("printf '1 a' >line && truncate -s 400M line");
    assert_eq!(dir.ok(&format!("{CAP} vici caesar 1 --binary line | wc -c")).trim(), "419430400");
    assert_eq!(dir.ok(&format!("{CAP} vici caesar --cases line | wc -c")).trim(), "419430399");
}

#[test]
fn a_streamed_case_that_does_not_fit_is_an_error() {
    let stream = "(echo 100000000 5; yes 'A 1000000')";
    Scratch::new().fails(
        &format!("{CAP} vici conquest < <{stream}"),
        "not enough memory to hold the case at line 1",
    );
}

#[test]
fn a_mapped_output_does_not_stay_in_memory() {
    if !has("the memory of a mapped output", "time") {
        return;
    }
    let dir = Scratch::new();
    dir.ok("vici gen text --size 200M -o text");
    for how in ["-o out", "--in-place"] {
        let peak = peak(&dir, &format!("vici caesar 1 text -j2 {how}"));
        assert!(peak <= 64, "{how}: {peak} MiB");
    }
}

#[test]
fn large_fights_in_a_file_do_not_stay_in_memory() {
    if !has("the memory of large fights", "time") {
        return;
    }
    let dir = Scratch::new();
    let fight = |rounds: usize, actions: String| format!("{rounds} 1000000000000000\n{actions}");
    let padded = format!("A 1{}\n", " ".repeat(2000));
    let batches = [
        ("one", fight(25_000_000, "A 1\n".repeat(50_000_000))),
        ("cut short", fight(2_000_000, "A 1\n".repeat(3_900_000)).repeat(15)),
        ("lopsided", fight(600_000, padded.repeat(100_000) + &"A 1\n".repeat(1_100_000))),
        ("wide", fight(500_000, "A 20000\n".repeat(1_000_000)).repeat(15)),
    ];
    for (kind, batch) in batches {
        dir.write("batch", batch);
        let peak = peak(&dir, "sh -c 'vici conquest batch --keep-going -j1 2>&1 | wc -l'");
        assert!(peak <= 64, "{kind}: {peak} MiB");
    }
}
