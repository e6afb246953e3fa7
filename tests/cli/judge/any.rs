//! The problem `any`: tokens, a tolerance, or a checker.

use super::support::SHELL;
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
