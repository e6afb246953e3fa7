//! A set's own checker, and the protocols of Kattis, DMOJ and testlib.

use super::support::{NEW, SHELL, fields, run_by_rules, zip};
use crate::support::{Scratch, has};

const TEST: &str = "vici judge test any --time-limit 60 --languages l.toml --json";

/// It accepts the input, the answer and its flags, one after the other.
const VALIDATOR: &str = r#"#include <stdio.h>
#include <string.h>
#include "word.h"
int main(int argc, char **argv) {
    char wanted[99] = "", found[99] = "", path[999];
    add_word(wanted, fopen(argv[1], "r")), add_word(wanted, fopen(argv[2], "r"));
    for (int at = 4; at < argc; at++) strcat(wanted, argv[at]);
    add_word(found, stdin);
    if (!strcmp(wanted, found)) return 42;
    fprintf(fopen(strcat(strcpy(path, argv[3]), "judgemessage.txt"), "w"), "wanted\n%s\n", wanted);
    return 43;
}"#;
const WORD: &str = "void add_word(char *to, FILE *from) { fscanf(from, \"%s\", to + strlen(to)); }";

/// The package `s`, and the same as `s.zip`.
fn package(files: &[(&str, &str)]) -> Scratch {
    let case = [("data/secret/1.in", "a"), ("data/secret/1.ans", "b")];
    let dir = Scratch::with(&[("l.toml", SHELL)]);
    let files: Vec<_> =
        case.iter().chain(files).map(|&(name, text)| (name, text.as_bytes())).collect();
    files.iter().for_each(|(name, text)| dir.write(format!("s/{name}"), text));
    dir.write("s.zip", zip(&files));
    dir
}

#[track_caller]
fn judge(dir: &Scratch, flags: &str, output: &str) -> String {
    let ran = run_by_rules(dir, &format!("{TEST} {flags} -- echo {output}"));
    assert_eq!(ran.stderr, "", "{flags}");
    fields(&ran, &["verdict", "detail"]).concat().trim().into()
}

#[test]
fn a_kattis_validator_is_built_and_called_as_the_format_says() {
    let legacy = ("problem.yaml", "validation: custom\nvalidator_flags: c");
    let by_group = ("data/secret/testdata.yaml", "output_validator_flags: d");
    let module = format!("#include <stdio.h>\n#include <string.h>\n{WORD}");
    for files in [
        &[
            legacy,
            by_group,
            ("output_validators/v.c", VALIDATOR),
            ("output_validators/word.h", WORD),
        ][..],
        &[
            legacy,
            by_group,
            ("output_validators/v/check.c", VALIDATOR),
            ("output_validators/v/word.c", &module),
            ("output_validators/v/word.h", "void add_word(char *, FILE *);"),
        ],
        &[
            ("problem.yaml", "problem_format_version: 2025-09"),
            ("data/secret/test_group.yaml", "output_validator_args: [c, d]"),
            ("output_validator/build", "#!/bin/sh\ncc -x c source.txt -o run"),
            ("output_validator/source.txt", VALIDATOR),
            ("output_validator/word.h", WORD),
        ],
    ] {
        let dir = package(files);
        for set in ["s", "s.zip"] {
            assert_eq!(judge(&dir, &format!("--set {set}"), "abcd"), "AC");
        }
        assert_eq!(judge(&dir, "--set s/data --set-checker", "b"), "WA wanted abcd");
    }
}

#[test]
fn of_several_validators_the_first_decides() {
    let dir = package(&[
        ("problem.yaml", "validation: custom"),
        ("output_validators/first.sh", "grep -q c && exit 42; echo no c >&2; exit 43"),
        ("output_validators/second.sh", "exit 43"),
    ]);
    assert_eq!(judge(&dir, "--set s", "c"), "AC");
    assert_eq!(judge(&dir, "--set s", "b"), "WA no c");
    assert_eq!(judge(&dir, "--set s --tolerance 0", "b"), "AC");
    dir.fails(
        &format!("{TEST} --set s --set-checker --checker true -- true"),
        "cannot be used with",
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_sets_checker_is_confined_even_beside_a_command_that_is_not() {
    let dir = package(&[]);
    let validator = format!("(echo >'{}') && exit 43; exit 42", dir.path("ran").display());
    dir.write("s/problem.yaml", "validation: custom");
    dir.write("s/output_validators/v.sh", validator);
    let ran = dir.run(&format!("{TEST} --set s -- touch mine"));
    assert!(
        ran.code == Some(0) && dir.path("mine").exists() && !dir.path("ran").exists(),
        "{ran:?}"
    );
    assert_eq!(judge(&dir, "--set s --no-sandbox", "b"), "WA the checker rejects it");
}

#[test]
fn a_problem_that_vici_knows_runs_the_sets_checker_only_when_it_is_asked_to() {
    let dir = package(&[
        ("problem.yaml", "validation: custom"),
        ("output_validators/v.sh", "grep -qi tie && exit 42; exit 43"),
    ]);
    dir.write("s/data/secret/1.in", crate::support::TIE);
    dir.write("s/data/secret/1.ans", "TIE");
    let test = TEST.replace("any", "conquest");
    let ran = dir.run(&format!("{test} --set s -- echo tie"));
    assert!(ran.code == Some(1) && ran.stderr.contains("see --set-checker"), "{ran:?}");
    dir.ok(&format!("{test} --set s --set-checker -- echo tie"));
}

#[test]
fn a_validator_keeps_all_its_files_however_large() {
    let size =
        "[ $(cat \"$(dirname \"$0\")\"/obj/words.zip | wc -c) = 270000000 ] && exit 42; exit 43";
    let padded = format!("{size}\n{}", "#".repeat(2 << 20));
    for script in [
        ("output_validator/run", &*format!("#!/bin/sh\n{size}")),
        ("output_validator/v.sh", &padded),
    ] {
        let dir = package(&[("problem.yaml", NEW), script, ("output_validator/obj/words.zip", "")]);
        let words = std::fs::File::create(dir.path("s/output_validator/obj/words.zip"));
        words.unwrap().set_len(270_000_000).unwrap();
        assert_eq!(judge(&dir, "--set s", "b"), "AC");
    }
}

#[test]
fn checker_calls_a_packages_validator_by_its_protocol() {
    let dir = package(&[
        ("problem.yaml", "validation: custom\nvalidator_flags: c"),
        ("output_validators/v/v.c", VALIDATOR),
        ("output_validators/v/word.h", WORD),
    ]);
    dir.ok("cd s/output_validators/v && cc v.c");
    for checker in ["v", "v/v.c", "v/a.out"] {
        let flags = format!("--set s --checker s/output_validators/{checker}");
        assert_eq!(judge(&dir, &flags, "abc"), "AC");
        assert_eq!(judge(&dir, &flags, "b"), "WA wanted abc");
    }
}

#[test]
fn a_failing_validator_gives_no_verdict() {
    for (config, validator, message) in [
        ("{validation: custom, limits: {validation_output: 1}}", "yes", "after 1 MiB of output"),
        (
            "{validation: custom, limits: {validation_memory: 20}}",
            "head -c 99000000 /dev/zero | sort >/dev/null",
            "stopped at 20 MiB of memory",
        ),
        ("validation: custom", "exit 0", "failed: exit status: 0"),
        ("{validation: custom, limits: {validation_time: 0.1}}", "sleep 9", "stopped after 0.1 s"),
    ] {
        let dir = package(&[("problem.yaml", config), ("output_validators/v.sh", validator)]);
        dir.fails(&format!("{TEST} --set s --set-checker -- true"), message);
    }
    package(&[])
        .fails(&format!("{TEST} --set s --set-checker -- true"), "has no checker of its own");
    assert_eq!(judge(&package(&[("problem.yaml", "")]), "--set s --set-checker", "B"), "AC");
}

#[test]
fn a_testlib_checker_is_found_in_a_set() {
    let checker = "#include <stdio.h>\n#include \"lib.h\"
        int main(int argc, char **argv) { return fgetc(fopen(argv[2], \"r\")) != WANTED; }";
    let header = "#define WANTED 'x'";
    let polygon =
        "<problem><checker type='testlib'><source path='files/mine.c'/></checker></problem>";
    let dmoj = "checker: {name: bridged, args: {files: [k.c, lib.h], lang: C, type: testlib}}";
    for files in [
        &[
            ("problem.xml", polygon),
            ("files/mine.c", checker),
            ("files/lib.h", header),
            ("files/gen.c", "int main;"),
        ][..],
        &[("check.c", checker), ("lib.h", header)],
        &[("init.yml", dmoj), ("k.c", checker), ("lib.h", header)],
    ] {
        let dir = package(files);
        assert_eq!(judge(&dir, "--set s.zip", "x"), "AC");
        assert_eq!(judge(&dir, "--set s --set-checker", "b"), "WA the checker rejects it");
    }
}

#[test]
fn partially_correct_is_no_ac() {
    let dir = package(&[]);
    for status in [0, 3, 50] {
        dir.write("k.sh", format!("echo 'partially correct ({status}) half' >&2; exit {status}"));
        let verdict = judge(&dir, "--set s --checker k.sh", "b");
        assert_eq!(verdict, format!("WA partially correct ({status}) half"));
    }
}

#[test]
fn a_checkers_message_may_quote_anything() {
    let dir = package(&[]);
    let traceback = "'Traceback (most recent call last):'";
    for checker in [
        "echo found $(cat $2) >&2; exit 1",
        "echo 'partially correct' >&2; exit 1",
        "echo 'wrong answer Traceback (most recent call last):' >&2; exit 1",
        "printf 'wrong answer found\\npoints 1\\npartially correct\\n' >&2; exit 1",
    ] {
        dir.write("k.sh", checker);
        assert!(judge(&dir, "--set s --checker k.sh", traceback).starts_with("WA "), "{checker}");
    }
    dir.write("k.sh", "printf 'ok found\\npartially correct\\n' >&2");
    assert_eq!(judge(&dir, "--set s --checker k.sh", "b"), "AC");
}

#[test]
fn two_bridged_checkers_are_two_even_if_their_first_file_is_the_same() {
    let case = |file| format!("- {{checker: {{name: bridged, args: {{files: [a.h, {file}]}}}}}}\n");
    let cases = [case("yes.sh"), case("no.sh")].concat();
    let config = format!("in: data/secret/1.in\nout: data/secret/1.ans\ntest_cases:\n{cases}");
    let dir =
        package(&[("init.yml", &config), ("a.h", ""), ("yes.sh", "true"), ("no.sh", "false")]);
    assert_eq!(fields(&dir.run(&format!("{TEST} --set s -- true")), &["verdict"]), ["AC", "WA"]);
}

#[test]
fn a_bridged_checker_has_failed_if_its_type_lacks_its_exit_status() {
    for (kind, rejections, failures) in
        [("default", &[1][..], &[2, 4, 7][..]), ("testlib", &[1, 2], &[4, 8])]
    {
        let config = format!("checker: {{name: bridged, args: {{files: k.sh, type: {kind}}}}}");
        let dir = package(&[("init.yml", &config), ("k.sh", "echo points 1 >&2; exit $(cat $2)")]);
        for status in rejections {
            assert_eq!(judge(&dir, "--set s", &status.to_string()), "WA points 1");
        }
        for status in failures {
            let command = format!("{TEST} --set s -- echo {status}");
            dir.fails(&command, &format!("failed: exit status: {status}"));
        }
    }
}

#[test]
fn a_module_beside_plain_cases_is_called_as_a_module() {
    if has("Python", "python3") {
        let dir =
            package(&[("checker.py", "def check(output, answer, **_): return b'x' in output")]);
        assert_eq!(judge(&dir, "--set s", "x"), "AC");
        assert_eq!(judge(&dir, "--set s.zip", "b"), "WA the checker rejects it");
    }
}

#[test]
fn a_dmoj_module_has_its_check_called() {
    if !has("Python", "python3") {
        return;
    }
    let module = "from dmoj.result import CheckerResult
from dmoj.utils.unicode import utf8text
import dmoj.error
dmoj.error.InternalError
def check(process_output, judge_output, judge_input, point_value, times, **kwargs):
    if process_output == b'half\\n':
        return CheckerResult(True, point_value / 2)
    if utf8text(process_output) == utf8text(judge_input[:1] + judge_output[:1]) * times + '\\n':
        return CheckerResult(True, 5)
    return CheckerResult(False, 0, feedback='twice, please')";
    let config = "points: 5\nchecker: {name: k.py, args: {times: 2}}";
    let dir = package(&[("init.yml", config), ("k.py", module)]);
    for flags in ["--set s.zip --set-checker", "--set s --checker s/k.py"] {
        assert_eq!(judge(&dir, flags, "abab"), "AC");
        assert_eq!(judge(&dir, flags, "b"), "WA twice, please");
    }
    assert_eq!(judge(&dir, "--set s", "half"), "AC a score of 2.5");
    dir.write("s/init.yml", format!("{config}\ntest_cases: [{{in: data/secret/1.in}}]"));
    assert_eq!(
        dir.run(&format!("rm s/*/*/1.ans; {TEST} --set s --set-checker -- echo aa")).code,
        Some(0)
    );

    let dir = package(&[]);
    dir.ok("vici judge pack caesar p --layout dmoj 2>/dev/null");
    assert_eq!(judge(&dir, "--set s --checker p/exact_lines.py", "b"), "AC");
    assert_eq!(
        judge(&dir, "--set s --checker p/exact_lines.py", "junk"),
        "WA the checker rejects it"
    );
    dir.write("script.py", "import sys\ndef check(path):\n  return 'x' in open(path).read()\nsys.exit(not check(sys.argv[2]))");
    assert_eq!(judge(&dir, "--set s --checker script.py", "x"), "AC");
}

#[test]
fn a_dmoj_module_is_told_its_case_and_its_batch() {
    if !has("Python", "python3") {
        return;
    }
    let module = "from dmoj.result import CheckerResult
def check(output, answer, case_position, batch, binary_data, submission_language, **kwargs):
    try:
        output and submission_language == 'C'
    except:
        pass
    return CheckerResult(False, 0, feedback=f'{case_position} {batch} {binary_data}')";
    let config = "checker: k.py\nin: data/secret/1.in\nout: data/secret/1.ans
test_cases: [{}, {batched: [{binary_data: yes}, {}]}]";
    let dir = package(&[("init.yml", config), ("k.py", module)]);
    let ran = dir.run(&format!("{TEST} --set s --set-checker -- true"));
    assert_eq!(fields(&ran, &["detail"]), ["0 0 False", "1 1 True", "2 1 False"]);
    dir.fails(
        &format!("{TEST} --set s -- echo"),
        "vici does not give a checker submission_language",
    );
}

#[test]
fn a_dmoj_modules_args_have_the_types_of_yaml_1_1() {
    if !has("Python", "python3") {
        return;
    }
    let module = "from dmoj.result import CheckerResult
def check(output, answer, all, **_):
    return CheckerResult(False, 0, feedback=repr(all))";
    let config = "checker: {name: k.py, args: {all: [no, 'no', On, y, '007', 010, 1.5, ~, 1_000]}}";
    let dir = package(&[("init.yml", config), ("k.py", module)]);
    let expected = "WA [False, 'no', True, 'y', '007', 8, 1.5, None, 1000]";
    assert_eq!(judge(&dir, "--set s", "b"), expected);
}

#[test]
fn a_checker_has_the_files_beside_it_that_it_names_and_a_folder_starts_at_main() {
    if !has("Python", "python3") {
        return;
    }
    let helper = "from pathlib import Path
def is_right(output, name): return output.strip() == Path(__file__).with_name(name).read_bytes()";
    let script = "import sys\nfrom helper import is_right
exit(not is_right(open(sys.argv[2], 'rb').read(), 'right.txt'))";
    let module = "from helper import is_right
def check(output, answer, point_value, **_): return is_right(output * point_value, 'right.txt')";
    let beside = [("helper.py", helper), ("right.txt", "x"), ("other.py", "")];
    let validator = "exit(42 if input() == 'x' else 43)";
    for files in [
        [&beside[..], &[("check.py", script)]].concat(),
        [&beside[..], &[("init.yml", "checker: k.py"), ("k.py", module)]].concat(),
        vec![
            ("problem.yaml", "validation: custom"),
            ("domjudge-problem.ini", "special_compare='v'"),
            ("output_validators/Makefile", ""),
            ("output_validators/v/main.py", validator),
            ("output_validators/v/draw.py", "print()"),
        ],
    ] {
        let dir = package(&files);
        assert_eq!(judge(&dir, "--set s.zip", "x"), "AC");
        assert!(judge(&dir, "--set s", "b").starts_with("WA"));
    }
}
