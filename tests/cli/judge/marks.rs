//! What a teacher takes away: the file of marks, what changed in it, and feedback that is safe to hand back.

use std::os::unix::process::ExitStatusExt;

use super::support::SHELL;
use crate::support::{Scratch, eventually, json};

const GRADE: &str = "vici judge grade any c --languages l.toml --time-limit 60";

/// Ann repeats her input, and so passes the first case. Bob passes none.
fn class() -> Scratch {
    Scratch::with(&[
        ("l.toml", SHELL),
        ("s/1.in", "one"),
        ("s/1.out", "one"),
        ("s/2.in", "two"),
        ("s/2.out", "typo"),
        ("c/ann.sh", "cat"),
        ("c/bob.sh", "echo 0"),
    ])
}

#[test]
fn feedback_shows_nothing_of_a_secret_case() {
    let dir = class();
    dir.write("c/cy.sh", "echo \"no file '$(cat).txt' \" >&2; exit 1");
    let case = |folder: &str| {
        dir.write(format!("{folder}/1.in"), "tabooA");
        dir.write(format!("{folder}/1.ans"), "tabooB");
    };
    for folder in ["kattis/data/secret/g", "dmoj", "polygon/tests", "plain/hidden/g", "open"] {
        case(folder);
    }
    case("samples/data/sample");
    for config in ["kattis/problem.yaml", "samples/problem.yaml"] {
        dir.write(config, "");
    }
    dir.write("polygon/problem.xml", "<problem/>");
    dir.write("dmoj/init.yml", "{}");
    let notes = |flags: &str| {
        dir.faults(&format!("{GRADE} --feedback notes --set {flags}"));
        dir.ok("cat notes/*")
    };
    for set in ["kattis", "kattis/data/secret/g", "dmoj", "polygon", "plain", "plain/hidden/g"] {
        let text = notes(set);
        assert!(
            text.contains("1.in, with WA. That case is secret") && !text.contains("taboo"),
            "{text}"
        );
    }
    for set in ["open", "samples", "kattis --show-secret"] {
        let text = notes(set);
        assert!(text.contains("Expected:\n  tabooB") && text.contains("open tabooA.txt"), "{text}");
    }

    dir.write("k.sh", "cat $3 >&2; exit 99");
    dir.fails(&format!("{GRADE} --feedback notes --set kattis --checker k.sh"), "tabooB");
    assert!(!dir.ok("cat notes/*").contains("taboo"));

    dir.write("shifts/secret/1.in", "1 taboo\n");
    dir.write("shifts/secret/1.out", "ubcpp\n");
    let shrink = GRADE.replace("any", "caesar") + " --set shifts --shrink --feedback notes";
    assert!(dir.faults(&shrink).contains("shrinks") && !dir.ok("cat notes/*").contains("Input"));
}

#[test]
fn feedback_that_was_edited_is_kept() {
    let dir = class();
    let grade = format!("{GRADE} --set s --feedback notes");
    dir.faults(&grade);
    let edited = dir.read("notes/ann.sh.txt").replace("vici's feedback on", "Dear");
    dir.write("notes/ann.sh.txt", &edited);
    dir.faults(&grade);
    assert_eq!(dir.ok("ls notes"), "ann.sh.txt\nbob.sh.txt\n");

    dir.write("s/2.out", "two");
    dir.write("c/bob.sh", "cat");
    let ran = dir.run(&grade);
    assert!(ran.stderr.contains("the new feedback is in notes/ann.sh (new).txt"), "{ran:?}");
    assert_eq!(dir.read("notes/ann.sh.txt"), edited);
    for name in ["notes/ann.sh (new).txt", "notes/bob.sh.txt"] {
        assert!(dir.read(name).contains("Verdict: AC"));
    }
    // Earlier releases kept no record.
    dir.faults(&format!("rm notes/.vici* notes/ann*; echo 'echo 0' >c/bob.sh; {grade}"));
    assert!(dir.read("notes/bob.sh.txt").contains("Verdict: AC"));
}

#[test]
fn the_marks_are_written_whole_or_not_at_all() {
    let dir = class();
    for _ in 0..2 {
        assert_eq!(dir.faults(&format!("{GRADE} --set s -o c/marks.csv --bom")), "");
        assert_eq!(dir.read("c/marks.csv").lines().count(), 3);
    }
    dir.faults(&format!("mv c/marks.csv .; {GRADE} --set s -o marks.json"));
    assert_eq!(json(&dir.read("marks.json"))["counts"]["WA"], 2);
    dir.fails(&format!("mkdir empty; {GRADE} --set empty -o marks.csv"), "no cases");
    assert_eq!(dir.read("marks.csv").lines().count(), 3);
    for file in ["c/ann.sh", "s/1.out"] {
        dir.fails(&format!("{GRADE} --set s -o {file}"), "-o would replace a source or a case");
    }
}

#[test]
fn ctrl_c_prints_the_rows_that_are_finished() {
    let dir = class();
    let seconds = format!("601.{}", std::process::id());
    dir.write("c/cy.sh", format!("sleep {seconds}"));
    dir.write("marks.csv", "old");
    let mut vici = dir.start(&format!("{GRADE} --set s -j1 -o marks.csv >printed"));
    eventually(|| (dir.run(&format!("pgrep -xf 'sleep {seconds}'")).code == Some(0)).then_some(()));
    vici.signal("INT");
    let (status, stderr) = vici.exit();
    assert!(status.signal() == Some(2) && stderr.contains("1 submission not graded"), "{stderr}");
    assert_eq!(dir.ok("cut -d, -f1,3 printed"), "submission,verdict\nc/ann.sh,WA\nc/bob.sh,WA\n");
    assert_eq!(dir.read("marks.csv"), "old");
}

#[test]
fn a_cell_stays_text_between_semicolons_too() {
    let dir = class();
    dir.write("c/a;=1+1; \"@b;c.sh", "cat");
    let csv = dir.faults(&format!("{GRADE} --set s --csv"));
    assert!(csv.contains("c/a;'=1+1;' \"\"@b;c.sh"), "{csv}");
}

#[test]
fn a_case_that_everyone_fails_is_pointed_out() {
    let dir = class();
    dir.write("c/cy.c", "does not compile");
    let remark = "every submission that ran fails 2.in; check the set\n";
    assert!(dir.faults(&format!("{GRADE} --set s")).contains(remark));
    assert!(dir.run(&format!("{GRADE} --set s --csv")).stderr.contains(remark));
    let report = json(&dir.faults(&format!("{GRADE} --set s --json")));
    assert_eq!(report["failed_by_all"], json(r#"["2.in"]"#));
    assert!(!dir.faults(&format!("{GRADE} --set s --exclude bob.sh")).contains("every"));
}

#[test]
fn a_baseline_lists_whose_marks_changed() {
    let dir = class();
    dir.write("s/init.yml", "{}");
    dir.write("c/gone.sh", "");
    dir.write("c/cy.sh", "echo two");
    dir.faults(&format!("{GRADE} --set s -o old.json"));
    dir.ok("printf two >s/2.out; mv c/gone.sh c/new.sh; mv c moved");
    let again = GRADE.replace(" c ", " moved ") + " --set s --baseline old.json";
    let changes = "4 changes since the baseline
moved/ann.sh: WA (1) -> AC (2)
moved/cy.sh: WA (0) -> WA (1)
moved/new.sh: absent -> WA (0)
c/gone.sh: WA (0) -> absent\n";
    let table = dir.faults(&again);
    assert!(table.contains(changes), "{table}");
    dir.faults(&format!("{again} -o old.json"));
    assert_eq!(json(&dir.read("old.json"))["changes"][0]["before"]["points"], 1);
    assert!(dir.faults(&again).contains("0 changes since"));
    dir.fails(&format!("echo '[]' >old.json; {again}"), "old.json: expected a report of");
}

#[test]
fn a_baseline_tells_rows_of_one_name_apart_by_their_paths() {
    let dir = class();
    dir.write("c/late/ann.sh", "exit 1");
    dir.faults(&format!("{GRADE} --set s -o old.json"));
    let table = dir.faults(&format!("rm c/ann.sh; {GRADE} --set s --baseline old.json"));
    assert!(table.contains("1 change since the baseline\nc/ann.sh: WA -> absent\n"), "{table}");
}
