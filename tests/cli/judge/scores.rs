//! Scores that a checker gives.

use super::support::{NEW, SHELL, fields, grade_scripts, kattis};
use crate::support::{Scratch, has};

const MARKS: [&str; 3] = ["verdict", "points", "max_points"];
/// The program prints the exit code, the name of a feedback file, and its text.
const VALIDATOR: &str =
    r#"read code file text; [ -z "$file" ] || echo $text >"$3$file.txt"; exit $code"#;
/// The program prints the exit code and the message.
const TESTLIB: &str = r#"read code text <"$2"; echo $text >&2; exit $code"#;

/// Each program prints its text on every case. It gets the marks, or else `SKIP` and the error.
#[track_caller]
fn assert_marks(dir: &Scratch, flags: &str, programs: &[(&str, &str)]) {
    let scripts = Vec::from_iter(programs.iter().map(|(text, _)| format!("read x; echo {text}")));
    let scripts = Vec::from_iter(scripts.iter().map(String::as_str));
    let ran = grade_scripts(dir, &format!("--time-limit 60 {flags}"), &scripts);
    let rows = fields(&ran, &MARKS).into_iter().zip(fields(&ran, &["detail"]));
    assert_eq!(rows.len(), programs.len());
    for ((marks, detail), (text, expected)) in rows.zip(programs) {
        let is_error = marks.starts_with("SKIP null") && detail.contains(expected);
        assert!(marks == *expected || is_error, "{text}: {marks}: {detail}");
    }
}

fn package(config: &str, files: &[(&str, &str)]) -> Scratch {
    let dir = kattis(config, files);
    dir.write("s/output_validators/v.sh", VALIDATOR);
    dir.write("s/data/secret/2.in", "2\n");
    dir.write("s/data/secret/2.ans", "");
    dir
}

#[test]
fn a_legacy_validator_must_give_a_score_if_and_only_if_the_package_says_so() {
    let dir = package("{type: scoring, validation: custom score}", &[]);
    assert_marks(
        &dir,
        "--feedback notes",
        &[
            ("42 score $x.25", "AC 3.5 null"),
            ("42 score -1", "AC -2 null"),
            ("43", "WA 0 null"),
            ("42", "it gives no score, and the set needs one"),
            ("43 score 1", "a score for an output that it rejects"),
            ("42 score many", "its score: expected a number"),
            ("42 score nan", "its score: expected a number"),
        ],
    );
    assert!(dir.read("notes/0.sh.txt").contains("Points: 3.5\n"));
    dir.fails(
        "vici judge test any --set s --tolerance 0 -- true",
        "its points come from a checker",
    );
    dir.write("s/data/testdata.yaml", "{range: 0 10, grader_flags: max}");
    assert_marks(&dir, "", &[("42 score -1", "its minimum is 0")]);
    assert_marks(&dir, "", &[("42 score $x", "AC 2 10"), ("42 score 11", "its maximum is 10")]);
    dir.write("s/problem.yaml", "{type: scoring, validation: custom}");
    assert_marks(&dir, "", &[("42", "AC 1 10"), ("42 score 1", "the set takes none here")]);
}

#[test]
fn a_validator_of_2025_09_may_give_a_score_or_a_multiplier() {
    let sample = [("data/sample/1.in", "900\n"), ("data/sample/1.ans", "")];
    let dir = package(&format!("{NEW}type: scoring"), &sample);
    assert_marks(
        &dir,
        "",
        &[
            ("42", "AC 100 100"),
            ("42 score $x", "AC 3 100"),
            ("42 score_multiplier 0.$x", "AC 15 100"),
            ("42 score 51", "its score: expected a number from 0 to 50"),
            ("42 score -1", "its score: expected a number from 0 to 50"),
            ("42 score_multiplier 1.5", "its multiplier: expected a number from 0 to 1"),
        ],
    );
    let group = |config| dir.write("s/data/secret/test_group.yaml", config);
    group("score_aggregation: min");
    assert_marks(&dir, "", &[("42 score_multiplier 0.$x", "AC 10 100")]);
    group("score_aggregation: pass-fail");
    assert_marks(&dir, "", &[("42 score 1", "the set takes none here")]);
    group("max_score: unbounded");
    assert_marks(
        &dir,
        "",
        &[
            ("42 score ${x}00", "AC 300 null"),
            ("42", "it gives no score"),
            ("42 score_multiplier 1", "a multiplier"),
        ],
    );
}

#[test]
fn testlib_points_count_in_a_plain_set_once_the_checker_gives_any() {
    let dir = Scratch::with(&[("l.toml", SHELL), ("k.sh", TESTLIB)]);
    for number in ["1", "2"] {
        dir.write(format!("s/{number}.in"), number);
        dir.write(format!("s/{number}.out"), "");
    }
    let checker = "--checker k.sh";
    assert_marks(&dir, checker, &[("0", "AC null null"), ("1", "WA null null")]);
    let scored = ("7 points 0.$x good", "AC 0.3 null");
    assert_marks(&dir, checker, &[("0", "AC 2 null"), ("$((2 - x))", "WA 1 null"), scored]);
    assert_marks(
        &dir,
        &format!("{checker} --fail-fast"),
        &[("$((2 - x))", "WA null null"), scored],
    );
    assert_marks(&dir, checker, &[("7", "exit status: 7")]);
}

#[test]
fn a_dmoj_checker_gives_points_for_a_case() {
    let dir =
        Scratch::with(&[("l.toml", SHELL), ("s/k.sh", TESTLIB), ("s/1.in", ""), ("s/1.out", "")]);
    dir.write(
        "s/init.yml",
        "{points: 10, checker: {name: bridged, args: {type: testlib, files: k.sh}}}",
    );
    assert_marks(
        &dir,
        "",
        &[
            ("7 points 4", "AC 4 10"),
            ("7 points 11", "its score: expected a number from 0 to 10"),
            ("0 partially correct", "and gives no points"),
        ],
    );
    if has("Python", "python3") {
        dir.write("s/init.yml", "{points: 10, checker: k.py}");
        let module = "from dmoj.result import CheckerResult
def check(output, answer, **_): return CheckerResult(int(output) > 5, int(output))";
        dir.write("s/k.py", module);
        assert_marks(&dir, "", &[("7", "AC 7 10"), ("3", "WA 3 10")]);
    }
}

#[test]
fn polygon_gives_points_by_test_and_by_group() {
    let dir = Scratch::with(&[("l.toml", SHELL), ("s/files/k.sh", TESTLIB)]);
    for number in 1..=5 {
        dir.write(format!("s/tests/0{number}"), number.to_string());
        dir.write(format!("s/tests/0{number}.a"), "");
    }
    let write = |judging: &str| {
        let xml = format!(
            "<problem><judging {judging}><testset name='tests'><tests>
              <test group='a' points='10'/><test group='a' points='20'/>
              <test group='b' points='30'/><test group='b' points='15'/><test points='25'/>
            </tests><groups>
              <group name='a' points-policy='complete-group' points='30'/>
              <group name='b' points-policy='each-test'>
                <dependencies><dependency group='a'/></dependencies>
              </group>
            </groups></testset></judging>
            <assets><checker><source path='files/k.sh'/></checker></assets></problem>"
        );
        dir.write("s/problem.xml", xml);
    };
    let on = |case: u32, reply: &str| format!("$([ $x = {case} ] && echo {reply} || echo 0)");
    write("");
    for flags in ["", "--fail-fast"] {
        assert_marks(
            &dir,
            flags,
            &[
                ("0", "AC 100 100"),
                (&on(2, "1"), "WA 25 100"),
                (&on(3, "1"), "WA 70 100"),
                (&on(4, "7 points 6"), "AC 91 100"),
                (&on(2, "7 points 20"), "AC 100 100"),
                (&on(2, "7 points 6"), "its score: expected a number from 20 to 20"),
                (&on(5, "7 points 26"), "its maximum is 100"),
            ],
        );
    }
    write("treat-points-from-checker-as-percent='true'");
    assert_marks(&dir, "", &[(&on(3, "7 points 50"), "AC 85 100")]);
}

#[test]
fn under_fail_fast_a_checker_may_fail_on_a_case_that_the_judge_would_not_run() {
    let dir = package("validation: custom", &[]);
    let program = "read x; if [ $x = 1 ]; then sleep 0.3; echo 43; else echo 0; fi";
    for threads in ["-j1", "-j2"] {
        let ran =
            grade_scripts(&dir, &format!("--time-limit 60 --fail-fast {threads}"), &[program]);
        assert_eq!(fields(&ran, &["verdict"]), ["WA"]);
    }
}
