//! Points, from DMOJ's batches and Kattis's groups.

use super::support::{SHELL, fields, scripted, zip};
use crate::support::{Scratch, json};

const GRADE: &str = "vici judge grade any c --set s --languages l.toml --time-limit 60";

/// The set has `configs`, and `cases` that are numbered in the order given.
fn set(configs: &[(&str, &str)], cases: &[&str], answer_extension: &str) -> Scratch {
    let dir = Scratch::with(&[("l.toml", SHELL)]);
    configs.iter().for_each(|(name, text)| dir.write(format!("s/{name}"), text));
    for (case, number) in cases.iter().zip(1..) {
        dir.write(format!("s/{case}.in"), number.to_string());
        dir.write(format!("s/{case}.{answer_extension}"), "ok");
    }
    dir
}

/// Each submission, by its marks, must get its verdict and points, with `--fail-fast` too.
#[track_caller]
fn assert_scores(dir: &Scratch, max_points: &str, submissions: &[(&str, &str)]) {
    for (number, (marks, _)) in submissions.iter().enumerate() {
        dir.write(format!("c/{number}.sh"), scripted(marks));
    }
    let expected =
        Vec::from_iter(submissions.iter().map(|(_, score)| format!("{score} {max_points}")));
    for flags in ["", "--fail-fast -j1", "--fail-fast -j8"] {
        let ran = dir.run(&format!("{GRADE} --json {flags}"));
        assert_eq!(fields(&ran, &["verdict", "points", "max_points"]), expected, "{flags}");
    }
}

#[test]
fn dmoj_gives_points_by_case_and_by_batch() {
    let config = "pretest_test_cases: [{in: p.in, out: p.out, points: 9}]
points: 5
test_cases:
- {in: z.in, out: z.out}
- {points: 0, in: y.in, out: y.out}
- {points: 20.5, batched: [{in: a.in, out: a.out}, {in: b.in, out: b.out}]}
- {points: 30, dependencies: [1], batched: [{in: c.in, out: c.out}]}
- {points: 40, dependencies: [2], batched: [{in: d.in, out: d.out}]}";
    let dir = set(&[("init.yml", config)], &["p", "z", "y", "a", "b", "c", "d"], "out");
    assert_scores(
        &dir,
        "95.5",
        &[
            ("AAAAAAA", "AC 95.5"),
            ("WAAAAAA", "WA 0"),
            ("ARAAAAW", "RTE 50.5"),
            ("AAWAAAA", "WA 5"),
            ("AAAAWAA", "WA 5"),
            ("AAAAAWA", "WA 25.5"),
        ],
    );
}

#[test]
fn dmoj_takes_batches_and_points_from_names_too() {
    let cases = ["p.1-1", "p.1-2", "p.2", "p.10-1"];
    let formats = r"input_format: 'p\.((?P<batch>\d+)-)?(?P<case>\d+)\.in'";
    for config in [
        format!("test_cases: {{{formats}, case_points: [1, 2, 4]}}"),
        "test_cases: {case_points: [1, 2, 4]}".into(),
    ] {
        let dir = set(&[("init.yml", &config)], &cases, "out");
        assert_scores(&dir, "7", &[("AWAA", "WA 6"), ("AAWA", "WA 5"), ("AAAW", "WA 3")]);
    }
    assert_scores(&set(&[("init.yml", "{}")], &cases, "out"), "3", &[("WWAA", "WA 2")]);
}

#[test]
fn a_batch_that_is_not_judged_ends_nothing_and_a_name_with_no_number_is_no_case() {
    let config = "test_cases:
- {points: 1, batched: [{in: a.in, out: a.out}]}
- {points: 0, dependencies: [1], batched: [{in: b.in, out: b.out}]}
- {points: 2, in: c.in, out: c.out}";
    assert_scores(&set(&[("init.yml", config)], &["a", "b", "c"], "out"), "3", &[("WAA", "WA 2")]);

    let dir = set(&[("init.yml", "archive: d.zip")], &[], "out");
    dir.write(
        "s/d.zip",
        zip(&[("1.in", b"1"), ("1.out", b"ok"), ("x.in", b"2"), ("x.out", b"ok")]),
    );
    assert_scores(&dir, "1", &[("AW", "AC 1")]);
    assert!(dir.run(GRADE).stderr.contains("skipped 2 files"));
}

#[test]
fn linecount_gives_a_share_for_each_right_line() {
    let dir = set(&[("init.yml", "{checker: linecount, points: 8}")], &["1"], "out");
    dir.write("s/1.out", "a\nb\nc\nd");
    dir.write("c/few.sh", "echo a; echo x; echo c");
    dir.write("c/many.sh", "printf '%s\\n' a b c d e");
    assert_eq!(
        fields(&dir.run(&format!("{GRADE} --json")), &["verdict", "points"]),
        ["WA 4", "WA 0"]
    );
}

#[test]
fn legacy_groups_are_scored_by_the_default_grader() {
    let dir = set(
        &[
            ("problem.yaml", "type: scoring"),
            (
                "data/testdata.yaml",
                "{on_reject: continue, grader_flags: ignore_sample, range: 0 100}",
            ),
            ("data/secret/testdata.yaml", "grader_flags: first_error accept_if_any_accepted"),
            (
                "data/secret/a/testdata.yaml",
                "{on_reject: break, grader_flags: min, accept_score: 40}",
            ),
            ("data/secret/b/testdata.yaml", "{grader_flags: avg, accept_score: 50}"),
        ],
        &[
            "data/sample/1",
            "data/secret/a/10",
            "data/secret/a/2",
            "data/secret/b/1",
            "data/secret/b/2",
        ],
        "ans",
    );
    assert_scores(
        &dir,
        "100",
        &[("WAAAA", "AC 90"), ("AAAAW", "AC 65"), ("AAWAA", "AC 50"), ("ARWWW", "RTE 0")],
    );
    let ran = dir.run("vici judge test any --set s --time-limit 60 --json -- sh c/1.sh");
    assert!(json(&ran.stdout)["verdict"] == "AC" && ran.code == Some(1), "{ran:?}");
    let ran = dir.run(&format!("mkdir c/partially_accepted; mv c/*.sh c/part*; {GRADE} --json"));
    assert_eq!(fields(&ran, &["as_expected"]), ["true", "true", "true", "false"]);
}

#[test]
fn groups_of_2025_09_are_scored_and_samples_are_not() {
    let problem = ("problem.yaml", "problem_format_version: 2025-09\ntype: scoring");
    let cases = [
        "sample/1",
        "secret/a/1",
        "secret/a/2",
        "secret/b/1",
        "secret/b/2",
        "secret/b/3",
        "secret/c/1",
    ];
    let cases = cases.map(|case| format!("data/{case}"));
    let cases = cases.each_ref().map(String::as_str);
    let groups = [
        problem,
        ("data/secret/a/test_group.yaml", "{max_score: 20, require_pass: sample}"),
        ("data/secret/b/test_group.yaml", "{max_score: 50, score_aggregation: sum}"),
        ("data/secret/c/test_group.yaml", "{max_score: 30, require_pass: [secret/a]}"),
    ];
    assert_scores(
        &set(&groups, &cases, "ans"),
        "100",
        &[
            ("AAAAAAA", "AC 100"),
            ("WAAAAAA", "WA 50"),
            ("AAAARAA", "RTE 83.333333"),
            ("AAAWWWW", "WA 20"),
        ],
    );
    assert_scores(&set(&[problem], &cases, "ans"), "100", &[("WAAAWWW", "WA 50")]);
    let dir = set(&groups, &cases, "ans");
    dir.write("c/a.sh", scripted("AAAAAAA"));
    for (part, points) in [("s/data", "100"), ("s/data/secret/b", "null")] {
        let ran =
            dir.run(&format!("{} --json", GRADE.replace("--set s", &format!("--set {part}"))));
        assert_eq!(fields(&ran, &["points"]), [points]);
    }
    let all_or_nothing =
        ("data/secret/test_group.yaml", "{max_score: 7, score_aggregation: pass-fail}");
    assert_scores(
        &set(&[problem, all_or_nothing], &cases, "ans"),
        "7",
        &[("WAAAAAA", "WA 7"), ("AAAAAAW", "WA 0")],
    );
}

#[test]
fn a_score_over_the_maximum_is_the_sets_fault() {
    let cases = ["data/secret/a/1", "data/secret/b/1"];
    let new = [
        ("problem.yaml", "problem_format_version: 2025-09\ntype: scoring"),
        ("data/secret/a/test_group.yaml", "max_score: 60"),
        ("data/secret/b/test_group.yaml", "max_score: 60"),
    ];
    let legacy = [
        ("problem.yaml", "type: scoring"),
        ("data/testdata.yaml", "{on_reject: continue, accept_score: 60, range: 0 100}"),
    ];
    for configs in [&new[..], &legacy] {
        let dir = set(configs, &cases, "ans");
        assert_scores(&dir, "100", &[("AA", "SKIP null"), ("AW", "WA 60")]);
        dir.fails(GRADE, "s/data/secret: the set gives 120 points here, and its maximum is 100");
    }
}

#[test]
fn dmoj_gives_the_verdict_of_the_worst_case_that_it_judges() {
    let config = "test_cases:
- {in: a.in, out: a.out}
- {batched: [{in: b.in, out: b.out}, {in: c.in, out: c.out}]}";
    let dir = set(&[("init.yml", config)], &["a", "b", "c"], "out");
    assert_scores(&dir, "2", &[("WRA", "RTE 0"), ("RWA", "RTE 0"), ("AWR", "WA 1")]);
}

#[test]
fn dmoj_judges_named_batches_before_numbered_ones() {
    let config = r"test_cases:
  input_format: '(?P<batch>\w+)\.(?P<case>\d+)\.in'
  output_format: '(?P<batch>\w+)\.(?P<case>\d+)\.out'
  case_points: [0, 30, 70]";
    let dir = set(&[("init.yml", config)], &["10.1", "9.1", "sample.1"], "out");
    assert_scores(&dir, "100", &[("AAW", "WA 0"), ("WAA", "WA 30")]);
}

#[test]
fn init_yml_may_have_aliases_and_cases_with_no_input() {
    let config = "test_cases:
- &one {in: 1.in, out: 1.out, points: 2}
- *one
- {<<: *one, points: 5}
- {out: 1.out, points: 10}";
    let dir = set(&[("init.yml", config)], &["1"], "out");
    dir.write("c/1.sh", "read number || echo ok");
    dir.write("c/2.sh", "read number; [ $number ] && echo ok; true");
    dir.write("s/1.in", "1\n");
    assert_eq!(
        fields(&dir.run(&format!("{GRADE} --json")), &["passed", "points"]),
        ["1 10", "3 9"]
    );
}

#[test]
fn fail_fast_skips_the_rest_of_a_batch_and_no_more() {
    let dir = set(&[("init.yml", "{}")], &["1-1", "1-2", "2-1", "2-2"], "out");
    dir.write("c/a.sh", scripted("WAAA"));
    dir.run(&format!("LOG=$PWD/log {GRADE} --no-sandbox --fail-fast -j1"));
    assert_eq!(dir.read("log"), "1\n3\n4\n");
}

/// The second batch would end the judging, but for the first, whose failure comes in later.
#[test]
fn fail_fast_gives_no_points_for_a_case_that_it_skipped() {
    let config = "test_cases:
- {points: 10, batched: [{in: a.in, out: a.out}]}
- {points: 0, dependencies: [1], batched: [{in: b.in, out: b.out}]}
- {points: 90, batched: [{in: c.in, out: c.out}]}";
    let dir = set(&[("init.yml", config)], &["a", "b", "c"], "out");
    dir.write("c/a.sh", "read number; [ $number != 1 ] || sleep 1; echo wrong");
    let ran = dir.run(&format!("{GRADE} --json --fail-fast -j2"));
    assert_eq!(fields(&ran, &["verdict", "points"]), ["WA 0"]);
}

#[test]
fn points_come_after_the_other_columns_and_only_from_a_whole_set() {
    let dir = set(&[("init.yml", "points: 2.5")], &["1", "2"], "out");
    dir.write("c/a.sh", scripted("AW"));
    dir.write("c/b.c", "x");
    dir.write("c/c.txt", "");
    let ends = || {
        let csv = dir.faults(&format!("{GRADE} --csv"));
        Vec::from_iter(
            csv.lines().map(|line| line.rsplitn(4, ',').take(3).collect::<Vec<_>>().join("<")),
        )
    };
    assert_eq!(ends(), ["max_points<points<minimal_case", "5<2.5<", "5<0<", "5<<"]);
    let table = dir.faults(GRADE);
    assert!(table.contains("passed  points ") && table.contains(" 1/2   2.5/5 "), "{table}");

    dir.ok("rm s/2.out");
    assert_eq!(ends()[1], "<<");
    dir.write("s.zip", zip(&[("1.in", b"1"), ("1.out", b"ok")]));
    let plain = GRADE.replace("--set s", "--set s.zip");
    assert!(!dir.faults(&plain).contains("points"));
    assert!(
        json(&dir.faults(&format!("{plain} --json")))["submissions"][0]["max_points"].is_null()
    );
}
