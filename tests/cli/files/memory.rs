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
fn a_huge_fight_in_a_file_does_not_stay_in_memory() {
    if !has("the memory of a huge fight", "time") {
        return;
    }
    let dir = Scratch::new();
    dir.ok("vici gen conquest --shape giant --size 300M -o giant");
    let peak = peak(&dir, "vici conquest giant -j2");
    assert!(peak <= 64, "{peak} MiB");
}
