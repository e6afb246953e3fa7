//! `judge test`, with programs that misbehave in every way.

use std::os::unix::process::ExitStatusExt;

use super::support::{assert_dies, fields, one_case};
use crate::support::{Scratch, TIE, eventually, json};

#[test]
fn vici_passes_its_own_sets() {
    let dir = Scratch::new();
    assert!(
        dir.ok("vici judge test conquest --time-limit 60 -- vici conquest")
            .ends_with("\n60 cases: 60 AC\n")
    );
    let report =
        json(&dir.ok("vici judge test caesar --json --time-limit 60 -- vici caesar --cases -"));
    assert_eq!((&report["ok"], &report["counterexample"]), (&true.into(), &json("null")));
    assert!(report["cases"][0]["peak_memory_bytes"].as_u64().unwrap() > 100_000);
}

#[test]
fn each_way_to_fail_has_its_verdict() {
    let dir = one_case();
    for (script, verdict, detail) in [
        ("echo tie", "WA", "expected \"TIE\", found \"tie\""),
        ("printf \"\\033[2J\"", "WA", "expected \"TIE\", found \"\\u{1b}[2J\""),
        ("echo TIE; echo oops >&2; echo \" at main\" >&2; exit 3", "RTE", "exit status: 3: oops"),
        ("kill -KILL $$", "RTE", "signal: 9 (SIGKILL)"),
        ("yes", "OLE", "stopped after 8388608 bytes"),
    ] {
        let report = json(&dir.faults(&format!(
            "vici judge test conquest --set s --json --time-limit 60 -- sh -c '{script}'"
        )));
        assert_eq!(
            (&report["cases"][0]["verdict"], &report["cases"][0]["detail"]),
            (&verdict.into(), &detail.into())
        );
    }
    dir.fails("vici judge test conquest -- ./missing", "./missing: cannot run");
    dir.fails("vici judge test conquest --time-limit 0 -- true", "above 0");
}

#[test]
fn the_time_limit_kills_the_whole_group() {
    let dir = one_case();
    let report = dir.faults("vici judge test conquest --set s --time-limit 1 -- sh -c 'sleep 600 & echo $! >pid; yes >&2'");
    assert!(report.starts_with("TLE  1.in"), "{report}");
    assert_dies(&dir, "pid");
}

#[test]
fn a_program_that_exits_takes_its_children_along() {
    let dir = one_case();
    dir.ok("vici judge test conquest --set s --time-limit 600 -- sh -c 'sleep 600 & echo $! >pid; echo TIE'");
    assert_dies(&dir, "pid");
}

#[test]
fn ctrl_c_kills_the_whole_group() {
    let dir = one_case();
    let mut vici = dir.start("vici judge test conquest --set s --time-limit 600 -- sh -c 'sleep 600 & echo $! >new; mv new pid; wait'");
    eventually(|| dir.path("pid").exists().then_some(()));
    vici.signal("INT");
    assert_eq!(vici.exit().0.signal(), Some(2));
    assert_dies(&dir, "pid");
}

#[test]
fn large_input_and_output_do_not_deadlock_and_need_not_be_read() {
    let dir = Scratch::new();
    dir.ok("mkdir s && vici gen caesar --size 5M -o s/1.in && vici judge verify caesar s --write");
    dir.ok("vici judge test caesar --set s --time-limit 60 -- vici caesar --cases -");
    dir.ok("vici judge test caesar --set s --time-limit 60 -- cat s/1.out");
}

#[test]
fn a_wrong_answer_shrinks_to_a_minimal_case() {
    // It drops the enemy's last action if that is a dodge.
    let dir = Scratch::with(&[("wrong", "sed '$s/D.*/D 0/' | vici conquest")]);
    dir.ok("vici judge pack conquest s 2>/dev/null && rm s/[012]*");
    let report =
        dir.faults("vici judge test conquest --set s --save small.in --time-limit 60 -- sh wrong");
    assert_eq!(dir.read("small.in"), "1 1\nA 0\nD 1\n");
    assert!(
        report.contains("Expected:\n  VICTORY\nActual:\n  TIE\n")
            && report.contains("fails, nothing follows"),
        "{report}"
    );
}

#[test]
fn a_mistake_that_needs_size_shrinks_to_that_size() {
    let dir = Scratch::with(&[
        ("short", "cut -c1-40 | vici caesar --cases -"),
        ("capped", "sed 's/^A [0-9]\\{3,\\}/A 99/' | vici conquest"),
    ]);
    let report = json(&dir.faults("vici judge test caesar --json --time-limit 60 -- sh short"));
    assert_eq!(report["counterexample"]["input"], format!("1 {}\n", "a".repeat(39)));
    let report = json(&dir.faults("vici judge test conquest --json --time-limit 60 -- sh capped"));
    assert_eq!(report["counterexample"]["input"], "1 100\nA 100\nD 0\n");
}

#[test]
fn a_wrong_stored_answer_is_not_blamed_on_the_program() {
    let dir = Scratch::with(&[("s/1.in", TIE), ("s/1.out", "DEFEAT\n")]);
    let ran = dir.run("vici judge test conquest --set s --save small.in -- vici conquest");
    assert!(
        ran.code == Some(1)
            && ran.stderr.contains("judge verify")
            && !dir.path("small.in").exists(),
        "{ran:?}"
    );
}

#[test]
fn a_case_is_judged_if_the_set_or_vici_has_its_answer() {
    let files = [("s/1.in", "x"), ("s/2.in", TIE), ("s/3.in", "x"), ("s/3.out", "TIE")];
    let dir = Scratch::with(&files);
    let ran = dir.run("vici judge test conquest --set s --json --time-limit 60 -- echo TIE");
    assert_eq!(fields(&ran, &["name", "verdict"]), ["2.in AC", "3.in AC"]);
    assert!(ran.code == Some(1) && ran.stderr.starts_with("vici: 3.in: warning: "), "{ran:?}");
    let faults = &json(&ran.stdout)["set_faults"];
    assert_eq!(faults[0]["name"], "1.in");
    assert_eq!(faults[1]["detail"], "an input with no answer; vici's was used");
}

#[test]
fn a_programs_output_cannot_reach_the_terminal_through_json() {
    let report =
        one_case().faults("vici judge test conquest --set s --json -- printf '\\302\\233'");
    assert!(report.contains("\\u009b") && !report.contains('\u{9b}'), "{report}");
}
