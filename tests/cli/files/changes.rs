//! Files and pipes that other programs change during a run.

use std::io::Read;

use crate::support::Scratch;

/// Runs `change` while a full pipe holds vici near the start of `f`. Returns how vici ended, and the
/// end of what it wrote.
fn meanwhile(dir: &Scratch, args: &str, change: &str) -> (Option<i32>, String, Vec<u8>) {
    let mut vici = dir.start(&format!("vici caesar 0 {args}"));
    vici.receive(1);
    dir.ok(change);
    let mut rest = Vec::new();
    vici.0.stdout.take().unwrap().read_to_end(&mut rest).unwrap();
    let (status, stderr) = vici.exit();
    (status.code(), stderr, rest.split_off(rest.len().saturating_sub(4)))
}

#[test]
fn a_rewrite_is_an_error_and_an_append_is_not() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 12M -o old && vici gen text --size 13M --seed 1 -o longer && head -c 12000000 longer >same");
    for args in ["f -j2", "f -j2 --no-mmap"] {
        for change in [
            "cp same f",
            "cp longer f",
            "printf X | dd of=f bs=1 seek=9000000 conv=notrunc 2>/dev/null",
        ] {
            dir.ok("cp old f && touch -t 200001010000 f");
            let (code, stderr, _) = meanwhile(&dir, args, change);
            assert!(
                code == Some(2) && stderr.contains("f: the file was truncated or changed"),
                "{change}: {stderr}"
            );
        }
        for change in ["echo more >>f", "chmod 600 f && mv f rotated && cp same f"] {
            dir.ok("cp old f");
            let (code, stderr, end) = meanwhile(&dir, args, change);
            assert!(
                code == Some(0) && dir.read("old").as_bytes().ends_with(&end),
                "{change}: {stderr}"
            );
        }
    }
}

#[test]
fn a_truncated_map_stops_no_other_file() {
    let dir = Scratch::with(&[("d/2", "last")]);
    dir.ok("vici gen text --size 12M -o d/1");
    let (code, stderr, end) = meanwhile(&dir, "d -j2", ": >d/1");
    assert_eq!((code, &end[..]), (Some(2), &b"last"[..]));
    assert!(stderr.starts_with("vici: d/1: the file was truncated"), "{stderr}");
}

#[test]
fn a_closed_pipe_among_several_outputs_is_an_error_of_its_own_file() {
    let dir = Scratch::with(&[("small", "a")]);
    dir.ok("vici gen text --size 5M -o big && mkdir out && mkfifo out/big");
    dir.fails("head -c 1 out/big & vici caesar 1 big small --out-dir out", "out/big: cannot write");
    assert_eq!(dir.read("out/small"), "b");
}

#[test]
fn no_descriptor_gets_past_the_guard_against_appending_to_an_input() {
    let dir = Scratch::with(&[("f", "abc")]);
    dir.ok("mkdir out && ln -s /dev/fd/3 out/f");
    for how in [
        "f -o /dev/fd/3 3>>f",
        "-o /dev/fd/3 3>>f <f",
        "f --out-dir out 3>>f",
        "f -o /dev/stderr 2>&3 3>>f",
    ] {
        let ran = dir.run(&format!("exec 3>>f; vici caesar 1 {how}"));
        assert!(ran.code == Some(2) && !dir.read("f").contains("bcd"), "{how}: {ran:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_list_with_large_files_runs_on_no_more_threads_than_were_asked_for() {
    let dir = Scratch::new();
    (0..300).for_each(|number| {
        dir.write(format!("d/{number}"), "a".repeat(if number % 100 == 50 { 12 << 20 } else { 10 }))
    });
    let mut vici = dir.start("vici caesar 1 d -j3");
    for _ in 0..8 {
        vici.receive(4 << 20);
        assert!(vici.workers() <= 3);
    }
}
