//! A folder or a zip with several problems.

use super::support::{SHELL, fields, zip_folder};
use crate::support::{Scratch, json};

const GRADE: &str = "vici judge grade any --languages l.toml";

/// The answer to `a` is `a` in any case. The answer to `b` is `b`, and earns 7 points.
fn contest() -> Scratch {
    let dir = Scratch::with(&[("l.toml", SHELL), ("c/contest.yaml", ""), ("mine.sh", "echo A")]);
    for (problem, config) in [
        ("a", "limits: {time_limit: 30}"),
        ("b", "{validator_flags: case_sensitive, type: scoring, limits: {time_limit: 40}}"),
    ] {
        let write = |name, text: &str| dir.write(format!("c/{problem}/{name}"), text);
        write("problem.yaml", config);
        write("data/testdata.yaml", "accept_score: 7");
        write("data/secret/1.in", problem);
        write("data/secret/1.ans", problem);
        write("input_validators/v.sh", &format!("grep -q {problem} && exit 42"));
        write("submissions/accepted/same.sh", &format!("echo {problem}"));
    }
    dir.write("c/a/submissions/accepted/upper.sh", "echo A");
    dir.write("c/b/submissions/wrong_answer/upper.sh", "echo B");
    zip_folder(&dir, "c");
    dir
}

#[test]
fn each_problem_has_its_own_rules_and_submissions() {
    let dir = contest();
    for set in ["c", "c.zip"] {
        let ran = dir.run(&format!("{GRADE} --set {set} --json --feedback {set}-notes"));
        let rows = fields(&ran, &["verdict", "total", "points", "time_limit_seconds"]);
        assert_eq!(rows, ["AC 1 null 30.0", "AC 1 null 30.0", "AC 1 7 40.0", "WA 1 0 40.0"]);
        assert_eq!((ran.code, &json(&ran.stdout)["time_limit_seconds"]), (Some(0), &40.0.into()));
        assert_eq!(dir.ok(&format!("ls {set}-notes")).lines().count(), 4);
    }
    dir.write("c/b/data/secret/1.ans", "other");
    dir.write("c/a/data/secret/1.in", "b");
    let report = json(&dir.faults(&format!("{GRADE} --set c --json")));
    assert_eq!(report["failed_by_all"], serde_json::json!(["b/data/secret/1.in"]));
    assert_eq!(report["set_faults"][0]["name"], "a/data/secret/1.in");
    let report = dir.faults("vici judge validate any c --languages l.toml");
    assert!(report.ends_with("2 inputs, 1 fault\n"), "{report}");
    let validate = "rm -r c/a/input_validators; vici judge validate any c --languages l.toml";
    assert_eq!(dir.fails(validate, "c/a: it has no input validator"), "1 input, 0 faults\n");
}

#[test]
fn one_problem_that_is_refused_stops_the_whole_check() {
    let dir = contest();
    dir.write("c/b/problem.yaml", "type: multi-pass");
    assert_eq!(dir.fails(&format!("{GRADE} --set c"), "c/b: the set asks for multi-pass"), "");
}

#[test]
fn a_class_is_graded_on_the_problem_that_is_named() {
    let dir = contest();
    let question = "c: it has 2 problems, such as c/a and c/b; give --set the one that is meant";
    dir.fails(&format!("{GRADE} mine.sh --set c"), question);
    dir.fails("vici judge test any --set c -- true", question);
    dir.fails(&format!("{GRADE} mine.sh --set c.zip"), "such as c.zip/c/a and c.zip/c/b");
    for (set, verdict) in [("c/a", "AC"), ("c.zip/c/a", "AC"), ("c.zip/c/b", "WA")] {
        let ran = dir.run(&format!("{GRADE} mine.sh --set {set} --json"));
        assert_eq!(fields(&ran, &["verdict"]), [verdict]);
    }
    dir.fails(&format!("{GRADE} mine.sh --set c.zip/c/x"), "the zip has no such folder");
}

#[test]
fn cases_outside_the_packages_are_a_problem_of_their_own() {
    let dir = contest();
    dir.ok("rm -r c/b; mkdir c/old; touch c/old/1.in c/old/1.out");
    dir.fails(&format!("{GRADE} mine.sh --set c"), "it has 2 problems");
    let ran = dir.run(&format!("{GRADE} --set c"));
    assert!(ran.code == Some(0) && ran.stderr.contains("outside its packages"), "{ran:?}");
}

#[test]
fn a_part_of_a_package_keeps_its_rules_in_a_zip_too() {
    let dir = contest();
    for set in ["c.zip/c/a/data", "c.zip/c/a/data/secret"] {
        let ran = dir.run(&format!("{GRADE} mine.sh --set {set} --json"));
        assert_eq!(fields(&ran, &["verdict", "time_limit_seconds"]), ["AC 30.0"]);
    }
    dir.ok(
        "rm c/?/problem.yaml; echo timelimit=7 >c/a/domjudge-problem.ini; echo 8 >c/b/.timelimit",
    );
    let ran = dir.run(&format!("{GRADE} mine.sh --set c/a/data --json"));
    assert_eq!(fields(&ran, &["verdict", "time_limit_seconds"]), ["AC 7.0"]);
    dir.fails(&format!("{GRADE} mine.sh --set c"), "such as c/a and c/b");
}
