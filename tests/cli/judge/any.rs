//! The problem `any`: tokens, a tolerance, or a checker.

use super::support::{SHELL, run_by_rules};
use crate::support::{Scratch, has, json};

const TEST: &str = "vici judge test any --set s --time-limit 60";

fn with_answer(answer: &str) -> Scratch {
    Scratch::with(&[("s/1.in", "question\n"), ("s/1.out", answer)])
}

#[test]
fn tokens_decide_unless_there_is_a_tolerance() {
    let dir = with_answer("0.1 2000 inf word\n");
    for (flags, output, code) in [
        ("", " 0.1\\r\\n2000  inf\\tword", 0),
        ("", "0.10 2000 inf word", 1),
        ("", "0.1 2000 inf Word", 1),
        ("", "0.1 2000 inf word more", 1),
        ("--tolerance 1e-3", "0.101 2.002e3 inf word", 0),
        ("--tolerance 1e-3", "0.1011 2000 inf word", 1),
        ("--tolerance 1e-3", "0.1 2002.1 inf word", 1),
        ("--tolerance 1e-3", "nan 2000 inf word", 1),
        ("--tolerance 1e-3", "0.1 2000 1e300 word", 1),
        ("--tolerance 1e-3", "0.1 2000 inf", 1),
    ] {
        let ran = dir.run(&format!("{TEST} {flags} -- printf '{output}'"));
        assert!(ran.code == Some(code) && ran.stderr.is_empty(), "{flags} {output}: {ran:?}");
    }
    with_answer("").ok(&format!("{TEST} -- true"));
}

#[test]
fn what_needs_a_known_problem_is_refused() {
    let dir = with_answer("1");
    dir.fails("vici judge test any -- true", "--set");
    dir.fails("vici judge verify any s", "invalid value");
    dir.fails(&format!("{TEST} --save x -- true"), "cannot solve");
    dir.fails("vici judge grade any a.c --set s --shrink", "cannot solve");
    dir.fails("vici judge test conquest --tolerance 1 -- true", "no numbers");
    dir.fails(&format!("{TEST} --tolerance=-1 -- true"), "not negative");
    dir.write("s/2.in", "");
    assert!(dir.faults(&format!("{TEST} -- echo 1")).contains("2.in: an input with no answer\n"));
}

#[test]
fn a_checker_gets_three_files_and_its_status_decides() {
    let dir = with_answer("answer\n");
    dir.write("check", "#!/bin/sh\n[ \"$(cat \"$1\" \"$3\")\" = 'question\nanswer' ] || exit 9\necho why >&2\nexit $(cat \"$2\")");
    let test = |status| format!("chmod +x check; {TEST} --checker check --json -- echo {status}");
    dir.ok(&test(0));
    for status in [1, 2] {
        let case = &json(&dir.faults(&test(status)))["cases"][0];
        assert!(case["verdict"] == "WA" && case["detail"] == "why", "{case}");
    }
    dir.fails(&test(3), "1.in: the checker check failed: exit status: 3: why");
    dir.fails(&format!("{TEST} --checker missing -- true"), "missing: cannot run");
    dir.fails(&format!("{TEST} --checker 'sh check' -- true"), "with no arguments");

    dir.write("says.h", "#define STATUS 0");
    dir.write(
        "check.c",
        "#include \"says.h\"\nint main(int argc, char **argv) { return argc == 4 ? STATUS : 3; }",
    );
    dir.ok(&format!("{TEST} --checker check.c -- true"));
    dir.write("says.h", "");
    dir.fails(
        &format!("{TEST} --checker check.c -- true"),
        "the checker does not compile: check.c:2:",
    );
}

#[test]
fn a_checker_that_fails_is_no_submissions_fault() {
    let dir = with_answer("1");
    for (name, text) in [
        ("l.toml", SHELL),
        ("check.sh", "grep -q 1 \"$2\" || kill -SEGV $$"),
        ("check.py", "import sys\nint(open(sys.argv[2]).read())"),
        ("c/a.sh", "echo x"),
        ("c/b.sh", "echo 1"),
    ] {
        dir.write(name, text);
    }
    for checker in ["check.sh"].into_iter().chain(has("Python", "python3").then_some("check.py")) {
        let grade = format!(
            "vici judge grade any c --set s --languages l.toml --time-limit 60 --csv --checker {checker}"
        );
        let csv = dir.fails(&grade, &format!("c/a.sh: 1.in: the checker {checker} failed"));
        assert!(csv.contains("\nc/a.sh,sh,SKIP,") && csv.contains("\nc/b.sh,sh,AC,"), "{csv}");
    }
}

#[test]
fn a_set_that_asks_for_more_is_warned_of() {
    for (file, config, wish) in [
        ("init.yml", "checker: mine.py", "see --checker"),
        ("init.yml", "checker: {name: floats, args: {precision: 4}}", ""),
        ("init.yml", "checker: identical", ""),
        ("init.yml", "checker: sorted", "(sorted); see --checker"),
        (
            "init.yml",
            "checker: {name: bridged, args: {flags: [-DX]}}",
            "args.flags); see --checker",
        ),
        ("init.yml", "symlinks: {a: b}", "symlinks in init.yml, which vici does not follow"),
        ("init.yml", "time_limit: 5", "time_limit in init.yml"),
        ("init.yml", "memory_limit: 5", "memory_limit in init.yml"),
        ("init.yml", "file_io: {input: a}", "file_io in init.yml"),
        ("init.yml", "output_only: true", "output_only in init.yml"),
        ("init.yml", "interactive: {files: a.cpp}", "interaction"),
        ("init.yml", "signature_grader: {entry: a.c}", "a grader"),
        ("init.yml", "checker: standard", ""),
        ("problem.yaml", "validation: custom", "see --checker"),
        ("problem.yaml", "type: [pass-fail, interactive]", "interaction"),
        ("problem.yaml", "validator_flags: float_tolerance 1e-6", ""),
        ("problem.yaml", "validator_flags: any_order", "the validator flag any_order"),
        ("problem.yaml", "limits: {code: 10}", "limits.code, which vici does not follow"),
        ("problem.yaml", "constants: {n: 1}", "constants"),
        ("problem.yaml", "type: multi-pass", "interaction"),
        ("problem.yaml", "type: submit-answer", "type submit-answer"),
        ("problem.yaml", "languages: [c]", "languages, which"),
        ("problem.yaml", "problem_format_version: 2031-01", "problem_format_version 2031-01"),
        ("problem.yaml", "{type: scoring, grading: {objective: min}}", "grading.objective min"),
        ("problem.yaml", "validation: custom score", "scores from its checker"),
        ("testdata.yaml", "output_validator_flags: float_tolerance 1e-6", "see --tolerance"),
        ("problem.xml", "<checker name=\"std::lcmp.cpp\">", "see --checker"),
        ("output_validator/a.c", "", "see --checker"),
        ("problem.yaml", "name: custom", ""),
        ("problem.xml", "<checker type=\"testlib\">", "see --checker"),
        ("problem.xml", "<checker name=\"std::rcmp6.cpp\">", "see --tolerance"),
        ("problem.xml", "<interactor>", "interaction"),
        ("problem.xml", "<checker name=\"std::wcmp.cpp\">", ""),
    ] {
        let dir = with_answer("");
        dir.write(format!("s/{file}"), config);
        let ran = run_by_rules(&dir, &format!("{TEST} -- true"));
        assert!(
            ran.code == Some(0)
                && ran.stderr.contains(wish)
                && ran.stderr.is_empty() == wish.is_empty(),
            "{config}: {ran:?}"
        );
        if wish.starts_with("see") {
            let ran = run_by_rules(&dir, &format!("{TEST} --checker true -- true"));
            assert!(ran.code == Some(0) && ran.stderr.is_empty(), "{config}: {ran:?}");
        }
    }
    let dir = Scratch::with(&[
        ("problem.yaml", "validation: custom"),
        ("data/secret/1.in", ""),
        ("data/secret/1.ans", ""),
    ]);
    assert!(dir.run("vici judge test any --set data/secret -- true").stderr.contains("a checker"));
}
