//! A set with a rule that vici does not follow gets no verdict, unless a flag overrides that rule.

use super::support::{NEW, SHELL, run_by_rules, zip};
use crate::support::Scratch;

const GRADE: &str =
    "vici judge grade any a.sh --set s --languages l.toml -o marks.csv --feedback notes";
const CHECKER: &str = "--checker true";
const TIME: &str = "--time-limit 60";

/// The set `s` with one case and `files` is refused for `rule`, and graded under `flag` if there is one.
#[track_caller]
fn assert_refused(files: &[(&str, &str)], rule: &str, flag: Option<&str>) {
    let dir = Scratch::with(&[("l.toml", SHELL), ("a.sh", "true")]);
    let case = [("data/secret/1.in", ""), ("data/secret/1.ans", "")];
    case.iter().chain(files).for_each(|(name, text)| dir.write(format!("s/{name}"), text));
    let ran = dir.run(GRADE);
    assert!(ran.code == Some(2) && ran.stderr.contains(rule), "{files:?}: {ran:?}");
    assert_eq!(dir.names(), ["a.sh", "l.toml", "s"]);
    assert_eq!(dir.fails("vici judge test any --set s -- true", rule), "");
    let Some(flag) = flag else {
        dir.fails(&format!("{GRADE} {CHECKER} {TIME}"), rule);
        return;
    };
    assert!(ran.stderr.contains(flag.split(' ').next().unwrap()), "{ran:?}");
    let ran = run_by_rules(&dir, &format!("{GRADE} {flag}"));
    assert!(ran.code == Some(0) && ran.stderr.is_empty(), "{files:?}: {ran:?}");
}

#[test]
fn kattis() {
    for (config, rule, flag) in [
        ("type: multi-pass", "asks for multi-pass", None),
        ("validation: custom multi-pass", "asks for multi-pass", None),
        ("type: [pass-fail, submit-answer]", "submit-answer", None),
        ("constants: {n: 1}", "constants", None),
        ("languages: [c]", "certain languages", None),
        ("problem_format_version: 2031-01", "problem_format_version 2031-01", None),
        ("{type: scoring, grading: {objective: min}}", "grading.objective min", None),
        ("{type: scoring, grading: {accept_score: 0}}", "grading.accept_score", None),
        ("validation: custom", "its output validator is missing", Some(CHECKER)),
        ("validator_flags: any_order", "the validator flag any_order", Some("--tolerance 0")),
        ("limits: {time_limit: 3s}", "limits.time_limit", Some(TIME)),
        ("limits: {memory: 1G}", "limits.memory", Some("--memory-limit 1G")),
    ] {
        assert_refused(&[("problem.yaml", config)], rule, flag);
    }
    for (file, text, rule, flag) in [
        ("include/c/a.h", "", "include/", None),
        ("static_validator/a.py", "", "static_validator/", None),
        ("data/secret/1.files/a", "", "a case's .files/", None),
        ("data/secret/1.yaml", "args: [-v]", "1.yaml: the set asks for args", None),
        ("data/secret/testdata.yaml", "", "this file of another version", None),
        ("data/secret/test_group.yaml", "static_validation_score: 1", "static_validation", None),
        ("domjudge-problem.ini", "special_run = x", "special_run", None),
        ("domjudge-problem.ini", "special_compare='float'", "special_compare", Some(CHECKER)),
        (".timelimit", "fast", ".timelimit: timelimit: expected a number", Some(TIME)),
    ] {
        assert_refused(&[("problem.yaml", NEW), (file, text)], rule, flag);
    }
    let files = [("problem.yaml", "limits: {time_limit: 2}"), (".timelimit", "3")];
    assert_refused(&files, "it has 3 s, and another file has 2 s", Some(TIME));
    let files = [("problem.yaml", ""), ("data/testdata.yaml", "grading: custom")];
    assert_refused(&files, "a custom grader", None);
    let dir = Scratch::with(&[("s/problem.yaml", ""), ("s/generators/generators.yaml", "")]);
    dir.ok("mkdir -p s/data/sample; touch s/data/sample/1.in s/data/sample/1.ans");
    dir.fails("vici judge test any --set s -- true", "its generators to make data/secret");
    let files = [("problem.yaml", ""), ("data/test_group.yaml", "")];
    assert_refused(&files, "this file of another version", None);
}

#[test]
fn dmoj() {
    for (config, rule, flag) in [
        ("checker: mine.py", "mine.py is missing", Some(CHECKER)),
        ("checker: linematches", "the checker linematches", Some(CHECKER)),
        ("checker: {name: sorted, args: {split_on: x}}", "sorted with the args", Some(CHECKER)),
        ("checker: {name: bridged, args: {flags: [-DX]}}", "checker with flags", Some(CHECKER)),
        ("checker: {name: bridged, args: {type: coci}}", "of the type coci", Some(CHECKER)),
        ("checker: k.py", "run_on_error", Some(CHECKER)),
        ("memory_limit: 256", "memory_limit: expected", Some("--memory-limit 256M")),
        ("symlinks: {a: b}", "symlinks", None),
        ("file_io: {input: a}", "file_io", None),
        ("output_only: true", "output_only", None),
        ("interactive: {files: a.cpp}", "interactive", None),
        ("custom_judge: a.py", "custom_judge", None),
        ("signature-grader: {entry: a.c}", "signature_grader", None),
        ("{generator: g.cpp, test_cases: [{in: data/secret/1.in}]}", "a generator", None),
        (
            "test_cases: [{in: data/secret/1.in, out: data/secret/1.ans, time_limit: 5}]",
            "a time_limit for some of its cases",
            Some(TIME),
        ),
    ] {
        assert_refused(&[("init.yml", config), ("k.py", "check.run_on_error = True")], rule, flag);
    }
    for args in ["{weights: {1: 5}}", "{bounds: [0, -.Inf]}", "{fill: .nan}"] {
        let config = format!("checker: {{name: k.py, args: {args}}}");
        assert_refused(&[("init.yml", &config), ("k.py", "")], "a module's args", Some(CHECKER));
    }
    let dir = Scratch::with(&[("s/init.yml", "archive: d.zip")]);
    dir.write("s/d.zip", zip(&["a1.in", "a1.out", "b1.in", "b1.out"].map(|name| (name, &b""[..]))));
    dir.fails(
        "vici judge test any --set s -- true",
        "DMOJ takes a1.in and b1.in for the same case",
    );
    assert!(dir.faults("vici judge verify conquest s").contains("\n2 cases: "));
}

#[test]
fn polygon() {
    let testset = |body: &str| format!("<judging><testset name='tests'>{body}</testset></judging>");
    for (xml, rule, flag) in [
        ("<interactor/>", "a testlib interactor", None),
        ("<scorer/>", "a scorer", None),
        ("<judging input-file='a.in'/>", "an input-file", None),
        ("<judging run-count='2'/>", "several passes", None),
        ("<file path='grader.cpp' for-types='cpp.*'/>", "a grader", None),
        (&testset("<test method='generated'/>"), "tests/01 is missing, and vici runs no gen", None),
        (&testset("<time-limit>1s</time-limit>"), "time-limit: expected", Some(TIME)),
        ("<checker name='std::rcmp6.cpp'/>", "std::rcmp6.cpp is missing", Some("--tolerance 1e-6")),
    ] {
        assert_refused(&[("problem.xml", &format!("<problem>{xml}</problem>"))], rule, flag);
    }
}

#[test]
fn plain_cases() {
    let flags = [("data/testdata.yaml", "output_validator_flags: float_tolerance 1e-6")];
    assert_refused(&flags, "has no problem.yaml", Some("--tolerance 1e-6"));
    assert_refused(&[("output_validator/a.c", "")], "has no problem.yaml", Some(CHECKER));
    let checkers = [("a/check.c", ""), ("b/check.c", "")];
    assert_refused(&checkers, "b/check.c may be the checker too", Some(CHECKER));
    assert_refused(&[("scripts/Check.py", "")], "lies apart from some cases", Some(CHECKER));
    assert_refused(&[("check.pas", "")], "s/check.pas: nothing to build", Some(CHECKER));
    assert_refused(&[("interactor.cpp", "")], "a testlib interactor", None);
}
