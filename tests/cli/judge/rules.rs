//! A set's own rules, under the problem `any`.

use super::support::{NEW, burner, fields, run_by_rules, zip};
use crate::support::{Scratch, json, utf16};

const TEST: &str = "vici judge test any --set s --json";

/// The verdict on each of `outputs` for `answer`, in a set with this configuration file.
#[track_caller]
fn verdicts((file, config): (&str, &str), flags: &str, answer: &str, outputs: &[&str]) -> String {
    let dir = Scratch::with(&[(&format!("s/{file}"), config)]);
    for (number, output) in outputs.iter().enumerate() {
        dir.write(format!("s/data/secret/{number}.in"), number.to_string());
        dir.write(format!("s/data/secret/{number}.ans"), answer);
        dir.write(number.to_string(), output);
    }
    let ran = run_by_rules(&dir, &format!("{TEST} --time-limit 60 {flags} -- xargs cat"));
    assert_eq!(ran.stderr, "");
    fields(&ran, &["verdict"]).join(" ")
}

#[test]
fn kattis_flags_decide_case_spaces_and_tolerances() {
    let words =
        ["Yes 1000\n", "yES\n\n 1000", "Yes  1000\n", "Yes 1000", "Yes 1000.5\n", "Yes 1009\n"];
    for (flags, expected) in [
        ("", "AC AC AC AC WA WA"),
        ("case_sensitive", "AC WA AC AC WA WA"),
        ("space_change_sensitive", "AC WA WA WA WA WA"),
        ("float_absolute_tolerance 0.5", "AC AC AC AC AC WA"),
        ("float_absolute_tolerance 1e-2", "AC AC AC AC WA WA"),
        ("float_relative_tolerance 1e-2", "AC AC AC AC AC AC"),
        ("float_relative_tolerance 1e-9 float_absolute_tolerance 1", "AC AC AC AC AC WA"),
        ("space_change_sensitive float_tolerance 1e-3", "AC WA WA WA AC WA"),
    ] {
        let config = ("problem.yaml", &*format!("validator_flags: {flags}"));
        assert_eq!(verdicts(config, "", "Yes 1000\n", &words), expected, "{flags}");
    }
    let relative = ("problem.yaml", "validator_flags: float_relative_tolerance 0.1");
    assert_eq!(verdicts(relative, "", "0.001 NaN", &["0.002 nan", "0.00105 nan"]), "WA AC");
}

#[test]
fn dmoj_checkers_decide_lines_and_tolerances() {
    let words = [
        "a 1000\nb\n",
        "\n a  1000 \r\n\r\nb",
        "a 1000 \n\nb",
        "a 1000 b\n",
        "A 1000\nb\n",
        "a 1000.005\nb\n",
        "a 1009\nb\n",
        "a 1000\n \nb\n",
    ];
    for (checker, expected) in [
        ("standard", "AC AC AC WA WA WA WA AC"),
        ("identical", "AC WA WA WA WA WA WA WA"),
        ("linecount", "AC WA AC WA WA WA WA WA"),
        ("floats", "AC AC AC WA WA WA WA WA"),
        ("{name: floats, args: {precision: 2}}", "AC AC AC WA WA AC AC WA"),
        ("{name: floatsabs, args: {precision: 2}}", "AC AC AC WA WA AC WA WA"),
        ("{name: floats, args: {precision: 2, error_mode: absolute}}", "AC AC AC WA WA AC WA WA"),
        ("{name: floatsrel, args: {precision: 5}}", "AC AC AC WA WA AC WA WA"),
    ] {
        // The answer loses its CRs, and gains a final newline.
        let config = ("init.yml", &*format!("checker: {checker}"));
        assert_eq!(verdicts(config, "", "a 1000\r\nb", &words), expected, "{checker}");
    }
    assert_eq!(verdicts(("init.yml", "checker: floats"), "", "nan", &["nan"]), "WA");
}

#[test]
fn dmoj_checkers_may_ignore_order_and_spaces() {
    let outputs = [
        "a b\nc\n",
        "c\r\n a  b",
        "b a\nc\n",
        "C BA",
        "a b \nc\t\n",
        "a b\n\nc",
        "a b\n \nc\n",
        "a b\nc c\n",
    ];
    for (checker, expected) in [
        ("sorted", "AC AC WA WA AC AC WA WA"),
        ("{name: sorted, args: {split_on: whitespace}}", "AC AC AC WA AC AC AC WA"),
        ("unordered", "AC AC AC WA AC AC AC WA"),
        ("easy", "AC AC AC AC AC AC AC WA"),
        ("rstripped", "AC WA WA WA AC WA WA WA"),
        ("{name: rstripped, args: {filter_new_line: yes}}", "AC WA WA WA AC AC WA WA"),
    ] {
        let config = ("init.yml", &*format!("checker: {checker}"));
        assert_eq!(verdicts(config, "", "a b\nc", &outputs), expected, "{checker}");
    }
}

#[test]
fn a_dmoj_input_gets_line_feeds_and_a_final_one() {
    let dir = Scratch::with(&[("s/1.in", "a\rb\r\nc"), ("s/1.out", "3 6"), ("s/init.yml", "{}")]);
    assert_eq!(dir.run(&format!("{TEST} -- wc -lc")).code, Some(0));
    dir.write("s/1.in", "");
    dir.write("s/1.out", "0 0");
    assert_eq!(dir.run(&format!("{TEST} -- wc -lc")).code, Some(0));
}

#[test]
fn binary_data_is_no_text() {
    let dir = Scratch::with(&[("s/init.yml", "{binary_data: true, checker: identical}")]);
    dir.write("s/1.in", b"\xff\xfe\x01\r");
    dir.write("s/1.out", b"\xff\xfe\x01\r");
    assert_eq!(dir.run(&format!("{TEST} -- cat")).code, Some(0));
}

#[test]
fn a_flag_overrides_the_set() {
    let kattis = ("problem.yaml", "validator_flags: float_tolerance 1");
    assert_eq!(verdicts(kattis, "--tolerance 0.1", "a 0", &["A 0.1", "a 0.5"]), "AC WA");
    assert_eq!(verdicts(kattis, "--checker false", "a", &["a"]), "WA");
    let dmoj = ("init.yml", "checker: linecount");
    assert_eq!(verdicts(dmoj, "--tolerance 0.1", "a 0", &["a 0.1", "a\n0"]), "AC WA");
}

#[test]
fn tolerance_takes_numbers_as_they_are_written() {
    let plain = ("notes", "");
    let exact = "--tolerance 0";
    let loose = "--tolerance 1e-6";
    let near = ["9007199254740992", "9007199254740993.0"];
    assert_eq!(verdicts(plain, exact, "9007199254740993", &near), "WA AC");
    assert_eq!(verdicts(plain, loose, "NaN INF", &["nan inf", "nan -inf"]), "AC WA");
}

#[test]
fn flags_go_by_group() {
    let files = |config: &str, groups: &[(&str, &str)]| {
        let dir = Scratch::with(&[("s/problem.yaml", config)]);
        for case in ["sample/1", "secret/a/1", "secret/a/2", "secret/b/1"] {
            dir.write(format!("s/data/{case}.in"), "");
            dir.write(format!("s/data/{case}.ans"), "x 1");
        }
        groups.iter().for_each(|(name, text)| dir.write(format!("s/data/{name}"), text));
        dir
    };
    let legacy = files(
        "validator_flags: float_tolerance 0.5",
        &[
            ("secret/testdata.yaml", "output_validator_flags: case_sensitive"),
            ("secret/b/testdata.yaml", "output_validator_flags: ''"),
        ],
    );
    let ran = legacy.run(&format!("{TEST} -- echo X 1.1"));
    assert_eq!(fields(&ran, &["verdict"]), ["AC", "WA", "WA", "AC"]);
    assert!(ran.stderr.contains(": by group, tokens in any case"), "{ran:?}");
    let ran = legacy.run("vici judge test any --set s/data/secret/a --json -- echo x 1.1");
    assert_eq!(fields(&ran, &["name", "verdict"]), ["1.in AC", "2.in AC"]);

    let new = files(
        NEW,
        &[
            ("secret/test_group.yaml", "output_validator_args: [float_tolerance, '0.5']"),
            ("secret/a/2.yaml", "output_validator_args: []"),
            ("secret/b/test_group.yaml", "description: it inherits"),
        ],
    );
    let ran = new.run(&format!("{TEST} -- echo X 1.1"));
    assert_eq!(fields(&ran, &["verdict"]), ["WA", "AC", "WA", "AC"]);

    let dmoj = Scratch::with(&[("s/1.in", ""), ("s/1.out", "1")]);
    dmoj.write(
        "s/init.yml",
        "in: 1.in\nout: 1.out\ntest_cases: [{}, {checker: floats, batched: [{}]}]",
    );
    assert_eq!(fields(&dmoj.run(&format!("{TEST} -- echo 1.0")), &["verdict"]), ["WA", "AC"]);
}

#[test]
fn only_sample_and_secret_are_tests() {
    let names = [
        "problem.yaml",
        "data/sample/1.in",
        "data/sample/1.ans",
        "data/sample/1.out",
        "data/sample/1.in.download",
        "data/sample/1.ans.download",
        "data/secret/g/1.in",
        "data/secret/g/1.ans",
        "data/valid_output/1.in",
        "data/valid_output/1.ans",
        "solution/input1.txt",
    ];
    let dir = Scratch::new();
    names.iter().for_each(|name| dir.write(format!("s/{name}"), ""));
    dir.write("s.kpp", zip(&names.map(|name| (name, &b""[..]))));
    for set in ["s", "s.kpp"] {
        let ran = run_by_rules(&dir, &format!("vici judge test any --set {set} --json -- true"));
        assert_eq!(fields(&ran, &["name"]), ["data/sample/1.in", "data/secret/g/1.in"]);
        assert_eq!(ran.stderr, "");
    }
    dir.write("s/data/old/1.in", "");
    let ran = dir.run(&format!("{TEST} -- true"));
    assert_eq!(fields(&ran, &["verdict"]), ["AC", "AC"]);
    assert!(ran.stderr.contains("such as data/old/1.in"), "{ran:?}");
}

#[test]
fn only_an_input_declares_a_case_and_2025_09_ignores_invalid_names() {
    let dir = Scratch::new();
    for name in ["zoom-in", "zoom-out", "1 copy", "-x/2"] {
        dir.write(format!("s/data/secret/{name}.in"), "");
        dir.write(format!("s/data/secret/{name}.ans"), "");
    }
    let names = || {
        fields(&dir.run(&format!("{TEST} -- true")), &["name"])
            .join(",")
            .replace("data/secret/", "")
    };
    let all = "-x/2.in,1 copy.in,zoom-in.in,zoom-out.in";
    assert_eq!(names(), all);
    dir.write("s/data/secret/input1.txt", "");
    dir.write("s/data/secret/output1.txt", "");
    dir.write("s/problem.yaml", "");
    assert_eq!(names(), all);
    dir.write("s/problem.yaml", NEW);
    assert_eq!(names(), "zoom-in.in,zoom-out.in");
    dir.ok("cd s/data; mkdir invalid_input secret/invalid_input; touch invalid_input/1.in");
    dir.ok("cd s/data/secret/invalid_input; touch 1.in 1.ans");
    assert_eq!(names(), "invalid_input/1.in,zoom-in.in,zoom-out.in");
}

#[test]
fn stderr_is_output_to_2025_09_and_has_its_own_limit_in_dmoj() {
    let new = format!("{NEW}limits: {{output: 1}}");
    for (file, config, expected) in [
        ("problem.yaml", "limits: {output: 1}", ["AC", "AC"]),
        ("problem.yaml", &new, ["OLE", "OLE"]),
        ("init.yml", "{}", ["AC", "OLE"]),
    ] {
        let dir = Scratch::with(&[("s/data/secret/1.in", ""), ("s/data/secret/1.ans", "")]);
        dir.write(format!("s/{file}"), config);
        let verdicts = [600_000, 1_100_000].map(|bytes| {
            let program = format!("yes '' | head -c 600000; head -c {bytes} /dev/zero >&2");
            let ran = dir.run(&format!("{TEST} --time-limit 60 -- sh -c \"{program}\""));
            fields(&ran, &["verdict"]).concat()
        });
        assert_eq!(verdicts, expected, "{config}");
    }
}

#[test]
fn a_package_limits_the_size_of_a_source_and_its_compiler() {
    let dir = Scratch::with(&[("s/data/secret/1.in", ""), ("s/data/secret/1.ans", "ok")]);
    dir.write("a.c", burner(0.0) + &" ".repeat(1000));
    dir.write("a.slow", "");
    dir.write("l.toml", "[slow]\nextensions = ['slow']\ncompile = ['sleep', '9']\nrun = ['true']");
    for (limit, source, error) in [
        ("code: 2", "a.c", None),
        ("code: 1", "a.c", Some("bytes of code, and the set allows 1024")),
        ("compilation_time: 0.1", "a.slow", Some("the compiler was stopped after 0.1 s")),
        ("compilation_memory: 1", "a.slow", Some("the compiler was stopped at 1 MiB of memory")),
    ] {
        dir.write("s/problem.yaml", format!("limits: {{{limit}}}"));
        let report = json(&dir.run(&format!("{TEST} --languages l.toml {source}")).stdout);
        let found = report["compile_error"].as_str();
        assert!(found.is_some() == error.is_some(), "{report}");
        assert!(found.unwrap_or("").contains(error.unwrap_or("")), "{report}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_limits_are_the_sets_unless_a_flag_gives_others() {
    let dir = Scratch::with(&[("s/data/secret/1.in", ""), ("s/data/secret/1.ans", "")]);
    let limits = "limits:\r\n  time_limit: 0.2\r\n  memory:\u{a0}20\r\n  output: 1\r\n";
    dir.write("s/problem.yaml", utf16(&format!("{NEW}{limits}")));
    let hoard = "sh -c 'head -c 40000000 /dev/zero | sort >/dev/null'";
    for (rest, verdict) in [
        ("-- sleep 0.9".into(), "TLE"),
        ("--time-limit 60 -- sleep 0.9".into(), "AC"),
        (format!("--time-limit 60 -- {hoard}"), "MLE"),
        (format!("--time-limit 60 --memory-limit 1G -- {hoard}"), "AC"),
        ("--time-limit 60 -- head -c 1048577 /dev/zero".into(), "OLE"),
    ] {
        assert_eq!(json(&dir.run(&format!("{TEST} {rest}")).stdout)["verdict"], verdict, "{rest}");
    }
    assert_eq!(
        dir.run(&format!("{TEST} -- true")).stderr,
        "vici: s: rules of Kattis (2025-09): tokens in any case; time limit 0.2 s; memory limit 20 MiB\n"
    );
    dir.write(
        "s/problem.yaml",
        "old: &old {memory: 9, time_limit: 3s}\nlimits: {<<: *old, memory: 30}",
    );
    let said = dir.run(&format!("{TEST} --time-limit 4 -- true")).stderr;
    assert!(said.ends_with("time limit 4 s; memory limit 30 MiB\n"), "{said}");
    dir.fails(&format!("{TEST} -- true"), "limits.time_limit: expected a number");
    let doubling = (1..40).map(|at| format!("a{at}: &a{at} [*a{0}, *a{0}]\n", at - 1));
    dir.write("s/problem.yaml", format!("a0: &a0 x\n{}", doubling.collect::<String>()));
    dir.fails(&format!("{TEST} -- true"), "s/problem.yaml: ");
    dir.write("s/problem.yaml", "");
    let said = dir.run(&format!("{TEST} -- true")).stderr;
    assert!(
        said.ends_with("time limit 2 s, as the set gives none; memory limit 2048 MiB\n"),
        "{said}"
    );

    let dmoj = Scratch::with(&[("s/1.in", ""), ("s/1.out", "")]);
    for (config, verdict) in [("{}", "WA"), ("output_limit_length: 100", "OLE")] {
        dmoj.write("s/init.yml", config);
        let ran = dmoj.run(&format!("{TEST} --time-limit 60 -- head -c 9000000 /dev/zero"));
        assert_eq!(json(&ran.stdout)["verdict"], verdict);
    }
}

#[test]
fn a_problem_that_vici_knows_keeps_its_own_rules() {
    let dir = Scratch::with(&[("s/1.in", crate::support::TIE), ("s/1.ans", "TIE")]);
    dir.write("s/problem.yaml", "limits: {time_limit: 0.001, code: 1}");
    dir.ok("vici judge test conquest --set s -- sh -c 'sleep 0.1; echo TIE'");
    dir.faults("vici judge test conquest --set s -- echo tie");
}

#[test]
fn a_rule_that_cannot_be_read_is_an_error_unless_the_cases_are_only_verified() {
    let scoring = &format!("{NEW}type: scoring");
    for (files, message) in [
        (&[("problem.yaml", "limits: [")][..], "s/problem.yaml: "),
        (&[("problem.yaml", "validation:custom")], "expected lines such as \"key: value\""),
        (&[("problem.yaml", "limits: {memory: lots}")], "limits.memory: expected a number from"),
        (&[("problem.yaml", "limits: {time_limit: -1}")], "found \"-1\""),
        (&[("problem.yaml", "validator_flags: float_tolerance")], "float_tolerance: expected a"),
        (
            &[("problem.yaml", ""), ("data/testdata.yaml", "accept_score: x")],
            "data/testdata.yaml: accept_score: expected",
        ),
        (
            &[("problem.yaml", scoring), ("data/secret/test_group.yaml", "score_aggregation: avg")],
            "test_group.yaml: score_aggregation: expected",
        ),
        (
            &[("problem.yaml", scoring), ("data/secret/test_group.yaml", "require_pass: secret/x")],
            "secret/x is no earlier group",
        ),
        (
            &[
                ("problem.yaml", scoring),
                (
                    "data/secret/test_group.yaml",
                    "{max_score: unbounded, score_aggregation: pass-fail}",
                ),
            ],
            "a pass-fail group needs a max_score",
        ),
        (&[("problem.xml", "<problem>")], "s/problem.xml: "),
        (&[("init.yml", "points: many")], "init.yml: points: expected a number"),
        (&[("init.yml", "test_cases: {case_points: []}")], "one number of points for each"),
        (&[("init.yml", "checker: {name: floats, args: {error_mode: x}}")], "args.error_mode"),
    ] {
        let dir = Scratch::new();
        dir.write("s/data/secret/1.in", crate::support::TIE);
        dir.write("s/data/secret/1.ans", "TIE");
        files.iter().for_each(|(name, text)| dir.write(format!("s/{name}"), text));
        dir.fails(&format!("{TEST} -- echo TIE"), message);
        dir.ok("vici judge verify conquest s");
    }
}

#[test]
fn kattis_has_its_typical_limits_on_output_and_code() {
    let dir = Scratch::with(&[("s/problem.yaml", ""), ("s/data/secret/1.in", "")]);
    dir.write("s/data/secret/1.ans", " ".repeat(9 << 20));
    let ran = dir.run(&format!("{TEST} --time-limit 60 -- cat s/data/secret/1.ans"));
    assert_eq!(fields(&ran, &["verdict"]), ["OLE"]);
    dir.write("a.c", " ".repeat(129 << 10));
    assert!(dir.run(&format!("{TEST} a.c")).stdout.contains("the set allows 131072"));
}

#[test]
fn polygons_cases_are_those_of_its_main_testset_with_line_feeds() {
    let xml = "<problem><judging>
        <testset name='stress'><input-path-pattern>stress/%d</input-path-pattern><test/></testset>
        <testset name='tests'><input-path-pattern>t/%03d.dat</input-path-pattern>
        <answer-path-pattern>t/%03d.sol</answer-path-pattern><test/></testset>
        </judging><validator><source path='gone.cpp'/></validator></problem>";
    let dir =
        Scratch::with(&[("s/problem.xml", xml), ("s/t/001.dat", "a\r\n"), ("s/t/001.sol", "2")]);
    ["stress/1", "stress/1.a"].iter().for_each(|name| dir.write(format!("s/{name}"), "x"));
    let ran = dir.run(&format!("{TEST} -- wc -c"));
    assert_eq!(fields(&ran, &["name", "verdict"]), ["t/001.dat AC"]);
    assert!(ran.stderr.contains("such as stress/1"), "{ran:?}");
    assert!(dir.faults("vici judge validate any s").contains("the validator cannot be run"));
}
