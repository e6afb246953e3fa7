//! A package's input validators.

use super::support::{NEW, fields, kattis, zip_folder};
use crate::support::{Scratch, json};

const VALIDATE: &str = "vici judge validate any --languages l.toml";
const GRADE: &str = "vici judge grade any --set s --languages l.toml";
/// Its argument is the largest valid input.
const VALIDATOR: &str = "read x; [ $x -le ${1:-9} ] && exit 42; echo $x is too large >&2; exit 43";

fn package(config: &str, files: &[(&str, &str)]) -> Scratch {
    let dir = kattis(config, files);
    dir.write("s/input_validators/size.sh", VALIDATOR);
    dir.write("s/submissions/accepted/a.sh", "echo ok");
    dir
}

#[test]
fn every_validator_runs_on_every_input() {
    let dir = package(
        "",
        &[
            ("input_validators/README.md", ""),
            ("input_format_validators/odd/main.sh", "read x; grep -qx $x odd.txt && exit 42"),
            ("input_format_validators/odd/odd.txt", "1\n11\n"),
            ("data/sample/1.in", "1\n"),
            ("data/sample/1.ans", "ok\n"),
        ],
    );
    assert_eq!(dir.ok(&format!("{VALIDATE} s")), "2 inputs, 0 faults\n");
    assert_eq!(dir.run(GRADE).code, Some(0));

    dir.write("s/data/sample/1.in", "11\n");
    dir.write("s/data/secret/1.in", "2\n");
    let expected = "\
data/sample/1.in: s/input_validators/size.sh does not accept it: exit status: 43: 11 is too large
data/secret/1.in: s/input_format_validators/odd does not accept it: exit status: 1
2 inputs, 2 faults\n";
    assert_eq!(dir.faults(&format!("{VALIDATE} s")), expected);
    zip_folder(&dir, "s");
    assert!(dir.faults(&format!("{VALIDATE} s.zip")).ends_with("2 inputs, 2 faults\n"));
    let ran = dir.run(&format!("{GRADE} --json"));
    assert_eq!(fields(&ran, &["verdict"]), ["AC"]);
    assert_eq!(json(&ran.stdout)["set_faults"][1]["name"], "data/secret/1.in");
    assert_eq!(ran.code, Some(1));
}

#[test]
fn a_validator_gets_the_arguments_of_its_group() {
    for (config, file, settings, is_valid) in [
        ("", "testdata.yaml", "input_validator_flags: 0", false),
        ("", "testdata.yaml", "input_validator_flags: {name: size, flags: 0}", false),
        ("", "testdata.yaml", "input_validator_flags: {name: other, flags: 0}", true),
        (NEW, "secret/1.yaml", "input_validator_args: ['0']", false),
        (NEW, "secret/test_group.yaml", "input_validator_args: {size: ['0']}", false),
        (NEW, "secret/test_group.yaml", "input_validator_args: {other: ['0']}", true),
    ] {
        let dir = package(config, &[(&format!("data/{file}"), settings)]);
        assert_eq!(dir.run(&format!("{VALIDATE} s")).code, Some((!is_valid).into()), "{settings}");
    }
}

#[test]
fn a_validator_that_cannot_be_run_is_named_and_the_check_does_not_pass() {
    let dir = package("", &[("input_validators/a.ctd", "true"), ("input_validators/b.c", "no C")]);
    for command in [&format!("{VALIDATE} s"), GRADE] {
        let report = dir.faults(command);
        for name in ["a.ctd", "b.c"] {
            assert!(report.contains(&format!("{name}: the validator cannot be run: ")), "{report}");
        }
    }
    // Checktestdata exits with 0 for a valid input.
    dir.write("l.toml", dir.read("l.toml").replace("['sh']", "['sh', 'ctd']"));
    dir.ok(&format!("rm s/input_validators/b.c; {VALIDATE} s"));
}

#[test]
fn a_package_with_no_validator_is_not_validated() {
    let dir = kattis("", &[("submissions/accepted/a.sh", "echo ok")]);
    dir.fails(&format!("{VALIDATE} s"), "s: it has no input validator");
    dir.fails(VALIDATE, "name a package");
    let ran = dir.run(GRADE);
    assert!(ran.code == Some(0) && ran.stderr.contains("it has no input validator"), "{ran:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_validator_is_confined() {
    let dir = package("", &[]);
    let script = format!("#!/bin/sh\ncat '{}' || exit 42", dir.path("l.toml").display());
    dir.write("s/input_validators/nosy/run", script);
    dir.ok(&format!("{VALIDATE} s"));
    dir.faults(&format!("{VALIDATE} s --no-sandbox"));
}

#[test]
fn a_polygon_validator_is_told_the_group_and_exits_with_0() {
    let xml = "<problem><judging><testset name='tests'><test group='a'/><test group='b'/></testset>
        </judging><validators><validator><source path='files/v.sh'/></validator></validators></problem>";
    let dir = Scratch::with(&[("l.toml", super::support::SHELL), ("s/problem.xml", xml)]);
    dir.write("s/files/v.sh", "[ \"$*\" = '--testset tests --group a' ]");
    ["01", "01.a", "02", "02.a"].iter().for_each(|name| dir.write(format!("s/tests/{name}"), ""));
    let report = dir.faults(&format!("{VALIDATE} s"));
    assert!(
        report.starts_with("tests/02: ") && report.ends_with("2 inputs, 1 fault\n"),
        "{report}"
    );
}
