//! A Kattis package's own submissions, against the folders that they are filed in.

use super::support::{NEW, SHELL, fields, run_by_rules, scripted, zip};
use crate::support::{Scratch, json};

const GRADE: &str = "vici judge grade any --set s --languages l.toml --json";

/// With three cases, and a submission for each of `names`, such as `accepted/.WT`.
fn package(config: &str, names: &[&str]) -> Scratch {
    let dir = Scratch::with(&[("s/problem.yaml", config), ("l.toml", SHELL)]);
    for number in 1..=3 {
        dir.write(format!("s/data/secret/{number}.in"), number.to_string());
        dir.write(format!("s/data/secret/{number}.ans"), "ok");
    }
    for name in names {
        let marks = name.rsplit('/').next().unwrap();
        dir.write(format!("s/submissions/{name}.sh"), scripted(marks));
    }
    dir
}

#[test]
fn a_folders_rule_holds_over_all_cases_as_the_format_has_it() {
    // Whether each is as filed in the legacy format, and in 2025-09.
    let submissions = [
        ("accepted/AAA", true, true),
        ("accepted/AAW", false, false),
        ("brute_force/ART", true, true),
        ("brute_force/TWA", false, false),
        ("partially_accepted/AAA", false, false),
        ("partially_accepted/AWA", false, true),
        ("rejected/AAA", false, false),
        ("rejected/ARW", true, true),
        ("run_time_error/AAW", false, false),
        ("run_time_error/ARA", true, true),
        ("run_time_error/WRA", true, false),
        ("time_limit_exceeded/ATA", true, true),
        ("time_limit_exceeded/TAR", false, false),
        ("time_limit_exceeded/WAT", true, false),
        ("wrong_answer/AWW", true, true),
        ("wrong_answer/WAR", false, false),
        ("wrong_answer/WTA", false, false),
    ];
    for (config, is_legacy) in [("", true), (NEW, false)] {
        let dir = package(config, &submissions.map(|(name, ..)| name));
        let expected = submissions.map(|(name, legacy, new)| {
            format!("s/submissions/{name}.sh {}", if is_legacy { legacy } else { new })
        });
        for flags in ["", "--fail-fast", "s/submissions"] {
            let ran = dir.run(&format!("{GRADE} --time-limit 0.2 -j8 {flags}"));
            assert_eq!(fields(&ran, &["submission", "as_expected"]), expected, "{config} {flags}");
            assert_eq!(ran.code, Some(1));
        }
    }
    let table = package("", &["wrong_answer/WAR"])
        .faults("vici judge grade any --set s --languages l.toml");
    let note = "it is filed under WA, which does not permit the RTE on data/secret/3.in\n";
    assert!(table.contains(note), "{table}");
}

#[test]
#[cfg(target_os = "linux")]
fn too_much_memory_is_a_crash_and_too_much_output_a_wrong_answer() {
    let dir = package("limits: {memory: 20, output: 1}", &[]);
    dir.write("s/submissions/run_time_error/a.sh", "head -c 40000000 /dev/zero | sort >/dev/null");
    dir.write("s/submissions/wrong_answer/a.sh", "head -c 1048577 /dev/zero");
    let ran = dir.run(&format!("{GRADE} --time-limit 60"));
    assert_eq!(fields(&ran, &["verdict", "as_expected"]), ["MLE true", "OLE true"]);
}

#[test]
fn the_new_folders_work_on_any_set() {
    let names = ["brute_force/ARA", "partially_accepted/WAA", "rejected/AAW", "wrong_answer/WRA"];
    let dir = package("", &names);
    let ran = dir.run(&format!("rm s/problem.yaml; mv s/submissions c; {GRADE} c --time-limit 60"));
    assert_eq!(
        fields(&ran, &["expected", "as_expected"]),
        ["BRUTE_FORCE true", "PARTIAL true", "REJECTED true", "WA true"]
    );
}

#[test]
fn a_package_is_graded_with_its_validator_from_a_folder_or_a_zip() {
    let files = [
        ("p/problem.yaml", "validation: custom"),
        ("p/data/secret/1.in", ""),
        ("p/data/secret/1.ans", "unused"),
        ("p/output_validators/v.sh", "grep -q 7 && exit 42; exit 43"),
        ("p/input_validators/v.sh", "exit 42"),
        ("p/submissions/README", ""),
        ("p/submissions/accepted/notes.md", ""),
        ("p/submissions/accepted/two/seven.c", "int seven(void) { return 7; }"),
        (
            "p/submissions/accepted/two/show.c",
            "int printf(const char *, ...), seven(void);\nint main() { printf(\"%d\", seven()); }",
        ),
        ("p/submissions/drafts/a.sh", ""),
        ("p/submissions/wrong_answer/a.sh", "echo unused"),
        ("p/submissions/wrong_answer/a.hs", ""),
    ];
    let dir = Scratch::with(&files);
    dir.write("l.toml", SHELL);
    dir.write("p.zip", zip(&files.map(|(name, text)| (name, text.as_bytes()))));
    let grade = "vici judge grade any --languages l.toml --json --time-limit 60 --exclude '*.hs'";
    for (set, inside) in [("p", "p"), ("p.zip", "p.zip/p")] {
        let ran = run_by_rules(&dir, &format!("{grade} --set {set}"));
        let rows = ["accepted/two c AC", "wrong_answer/a.sh sh WA"];
        let rows = rows.map(|row| format!("{inside}/submissions/{row}"));
        assert_eq!(fields(&ran, &["submission", "language", "verdict"]), rows);
        let warning = "submissions/drafts/a.sh: warning: it is taken for no submission\n";
        assert_eq!((ran.code, ran.stderr), (Some(0), format!("vici: {inside}/{warning}")));
    }
    for path in ["p/submissions/accepted --exclude '*.md'", "p/submissions/accepted/two/"] {
        let ran = dir.run(&format!("{grade} --set p {path}"));
        assert_eq!(fields(&ran, &["submission", "verdict"]), ["p/submissions/accepted/two AC"]);
    }
    dir.fails(&format!("rm -r p/problem.yaml p/output*; {grade} --set p"), "p: no PATH was given");
    dir.fails("vici judge grade conquest", "<PATH>");
}

#[test]
fn submissions_yaml_changes_what_is_expected() {
    let names =
        ["accepted/AAA", "other/AWR", "run_time_error/WRA", "wrong_answer/AAW", "wrong_answer/WWW"];
    let dir = package(&format!("{NEW}type: scoring"), &names);
    let config = "run_time_error: {permitted: [AC, WA, RTE], authors: x}
other/*.{sh,c}: {required: [RTE], message: x}
wrong_answer/*: {score: [60, 70]}
'*/AAA.sh': {score: 100}";
    dir.write("s/submissions/submissions.yaml", config);
    let ran = dir.run(&format!("{GRADE} --time-limit 60"));
    assert_eq!(
        fields(&ran, &["expected", "as_expected"]),
        ["AC true", "CUSTOM true", "RTE true", "WA true", "WA false"]
    );
    let fault = &json(&ran.stdout)["set_faults"][0]["detail"];
    assert_eq!(fault, "other/*.{sh,c}: vici does not check message");
    dir.write("s/submissions/submissions.yaml", "accepted: {entrypoint: x}");
    let rows = fields(&dir.run(&format!("{GRADE} --time-limit 60")), &["verdict", "detail"]);
    assert!(
        rows[0].starts_with("SKIP the set asks for entrypoint in submissions.yaml"),
        "{rows:?}"
    );
    dir.write("s/submissions/submissions.yaml", "accepted: {permitted: [OK]}");
    dir.fails(GRADE, "submissions.yaml: accepted: expected AC, WA, TLE or RTE, found \"OK\"");
}

#[test]
fn fail_fast_stops_a_submission_once_its_outcome_is_settled() {
    let names = [
        "accepted/AWA",
        "rejected/WAA",
        "run_time_error/WRA",
        "wrong_answer/RAA",
        "wrong_answer/WAA",
    ];
    let dir = package("", &names);
    for threads in [1, 8] {
        let ran = dir.run(&format!(
            "LOG=$PWD/log{threads} {GRADE} --no-sandbox --fail-fast --time-limit 60 -j{threads}"
        ));
        let rows = json(&ran.stdout)["submissions"].as_array().unwrap().clone();
        let judged = Vec::from_iter(rows.iter().map(|row| row["cases"].as_array().unwrap().len()));
        assert_eq!(judged, [2, 1, 2, 1, 3]);
    }
    assert_eq!(dir.read("log1").lines().count(), 9);
}

#[test]
fn a_case_that_is_gone_after_the_accepted_submissions_were_timed_is_an_error() {
    let dir = package("", &["wrong_answer/WAA"]);
    let last_case = dir.path("s/data/secret/3.in");
    let remover = format!("read number; [ $number != 3 ] || rm '{}'; echo ok", last_case.display());
    dir.write("s/submissions/accepted/a.sh", remover);
    dir.fails(&format!("{GRADE} --no-sandbox"), "3.in");
}
