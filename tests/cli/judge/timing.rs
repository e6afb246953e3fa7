//! A set's time limit: where it comes from, what it counts, and the safety margin.

use super::support::{NEW, SHELL, burner, fields, grade_scripts, kattis, zip_folder};
use crate::support::{Ran, Scratch, json};

const GRADE: &str = "vici judge grade any --languages l.toml --json";

#[track_caller]
fn limit(ran: &Ran) -> f64 {
    assert!(!ran.stdout.is_empty(), "{ran:?}");
    json(&ran.stdout)["time_limit_seconds"].as_f64().unwrap()
}

#[test]
fn a_class_gets_the_limit_that_is_derived_from_the_accepted_submissions() {
    for (config, expected) in [
        ("".into(), 2.0),
        ("limits: {time_multiplier: 8}".into(), 3.0),
        (format!("{NEW}limits: {{time_resolution: 0.5}}"), 1.0),
        (format!("{NEW}limits: {{time_multipliers: {{ac_to_time_limit: 11}}}}"), 4.0),
    ] {
        let dir = kattis(&config, &[("submissions/accepted/fast.sh", "echo ok")]);
        dir.write("s/submissions/accepted/slow.c", burner(0.3));
        let own = dir.run(&format!("{GRADE} --set s"));
        let class = grade_scripts(&dir, "--entry 0.sh", &["echo ok"]);
        for ran in [own, class] {
            assert!(ran.code == Some(0) && limit(&ran) == expected, "{ran:?}");
            assert!(ran.stderr.contains(&format!("vici: time limit {expected} s: ")), "{ran:?}");
            assert!(
                fields(&ran, &["time_limit_seconds"]).iter().all(|it| it.parse() == Ok(expected))
            );
        }
    }
}

#[test]
fn a_limit_is_derived_from_the_whole_package_for_test_and_for_one_group() {
    let slow_on_1 = burner(0.3).replace("while", "if (getchar() == '1') while");
    let small = [("data/sample/1.in", "0"), ("data/sample/1.ans", "ok")];
    let dir = kattis("", &[("submissions/accepted/a.c", &slow_on_1), small[0], small[1]]);
    let ran = dir.run("vici judge test any --set s/data/sample -- echo ok");
    assert!(ran.code == Some(0) && ran.stderr.contains("vici: time limit 2 s: 5 times"), "{ran:?}");
}

#[test]
fn an_accepted_submission_is_timed_past_the_default_limit() {
    let dir = kattis(NEW, &[("submissions/accepted/slow.c", &burner(2.1))]);
    assert_eq!(limit(&dir.run(&format!("{GRADE} --set s"))), 5.0);
}

#[test]
fn submissions_yaml_says_which_submissions_are_timed() {
    let config = format!("{NEW}limits: {{time_resolution: 0.5}}");
    let dir = kattis(&config, &[("submissions/accepted/fast.sh", "echo ok")]);
    dir.write("s/submissions/accepted/slow.c", burner(0.3));
    dir.write("s/submissions/rejected/slower.c", burner(0.55).replace("ok", "no"));
    for (yaml, expected) in [
        ("'*/slow.c': {use_for_time_limit: false}", 0.5),
        ("rejected: {use_for_time_limit: lower}", 1.5),
    ] {
        dir.write("s/submissions/submissions.yaml", yaml);
        assert_eq!(limit(&grade_scripts(&dir, "", &["echo ok"])), expected, "{yaml}");
    }
}

#[test]
fn a_timeout_is_no_verdict_if_an_accepted_submission_could_not_be_timed() {
    let config = format!("{NEW}limits: {{time_resolution: 0.2}}");
    let dir = kattis(&config, &[("submissions/accepted/a.kt", "")]);
    let programs = ["echo ok", "echo no", "sleep 9"];
    let ran = grade_scripts(&dir, "", &programs);
    assert_eq!(fields(&ran, &["verdict"]), ["AC", "WA", "SKIP"]);
    let doubt = "s/submissions/accepted/a.kt could not be timed; give --time-limit";
    assert!(ran.code == Some(2) && ran.stderr.contains(doubt), "{ran:?}");
    assert_eq!(fields(&grade_scripts(&dir, "--time-limit 0.2", &programs), &["verdict"])[2], "TLE");
}

#[test]
fn a_limit_that_is_given_is_read_from_a_folder_and_a_zip_alike() {
    let polygon = "<problem><judging><testset name='tests'><time-limit>4500</time-limit>
        <memory-limit>67108864</memory-limit></testset></judging></problem>";
    let ini = ("domjudge-problem.ini", "name = 'a = b'\rTimelimit='4.5' ; seconds\r\n");
    for (files, memory) in [
        (&[("problem.yaml", ""), (".timelimit", "4.5\n")][..], 2048),
        (&[("problem.yaml", "limits: {memory: 64}"), ini], 64),
        (&[ini, (".timelimit", "4.50")], 2048),
        (
            &[
                ("problem.yaml", "limits: {time_limit: 4.5}"),
                ("domjudge-problem.ini", "timelimit=1"),
            ],
            2048,
        ),
        (&[("problem.xml", polygon)], 64),
        (&[("init.yml", "{time_limit: 4.5, memory_limit: 65536}")], 64),
    ] {
        let dir = Scratch::with(&[("l.toml", SHELL), ("a.sh", "")]);
        let others = [
            ("data/secret/1.in", ""),
            ("data/secret/1.ans", ""),
            ("submissions/accepted/a.sh", ""),
        ];
        files.iter().chain(&others).for_each(|(name, text)| dir.write(format!("s/{name}"), text));
        zip_folder(&dir, "s");
        for set in ["s", "s.zip"] {
            let ran = dir.run(&format!("{GRADE} a.sh --set {set}"));
            assert_eq!(limit(&ran), 4.5, "{files:?}");
            assert!(ran.stderr.contains(&format!("memory limit {memory} MiB")), "{ran:?}");
        }
        assert_eq!(limit(&dir.run(&format!("{GRADE} a.sh --set s --time-limit 9"))), 9.0);
    }
    let with_no_accepted = kattis("", &[("submissions/wrong_answer/a.sh", "")]);
    assert_eq!(limit(&with_no_accepted.run(&format!("{GRADE} --set s"))), 2.0);
}

#[test]
#[cfg(target_os = "linux")]
fn kattis_counts_the_cpu_time_of_all_threads_and_stops_a_sleeper_later() {
    let dir = kattis("limits: {time_limit: 0.5}", &[("burn.c", &burner(0.35))]);
    dir.ok("cc s/burn.c -o burn");
    let test = "vici judge test any --set s --json";
    for (program, expected) in [
        ("./burn", "AC "),
        ("sleep 0.8; echo ok", "AC "),
        ("./burn >&2 & ./burn; wait", "TLE stopped after 0.5 s"),
        // Nothing waits for the first.
        ("(./burn >&2 &); ./burn; sleep 0.1", "TLE stopped after 0.5 s"),
        ("sleep 9", "TLE stopped after it had slept for 1.5 s"),
    ] {
        let ran = dir.run(&format!("{test} -- sh -c '{program}'"));
        assert_eq!(fields(&ran, &["verdict", "detail"]), [expected], "{program}");
    }
    dir.write("s/init.yml", "time_limit: 0.5");
    assert_eq!(fields(&dir.run(&format!("{test} -- sleep 0.8")), &["verdict"]), ["TLE"]);
}

#[test]
fn an_accepted_submission_that_sleeps_too_long_is_stopped_as_a_student_would_be() {
    let config = format!("{NEW}limits: {{time_resolution: 0.1}}");
    let dir = kattis(&config, &[("submissions/accepted/a.sh", "sleep 1; echo ok")]);
    assert_eq!(fields(&dir.run(&format!("{GRADE} --set s")), &["verdict"]), ["TLE"]);
}

#[test]
fn a_submission_that_is_filed_as_too_slow_must_be_so_by_the_safety_margin() {
    for (limits, expected) in [
        ("limits: {time_limit: 0.2}".into(), [false, false, true]),
        ("limits: {time_limit: 0.2, time_safety_margin: 1.1}".into(), [true, true, true]),
        (format!("{NEW}limits: {{time_limit: 0.2}}"), [false, true, true]),
        (
            format!("{NEW}limits: {{time_limit: 0.2, time_multipliers: {{time_limit_to_tle: 9}}}}"),
            [false; 3],
        ),
    ] {
        let dir = kattis(&limits, &[]);
        for (number, seconds) in [0.25, 0.35, 0.6].into_iter().enumerate() {
            dir.write(format!("s/submissions/time_limit_exceeded/{number}.c"), burner(seconds));
        }
        let ran = dir.run(&format!("{GRADE} --set s --fail-fast"));
        assert_eq!(
            fields(&ran, &["verdict", "as_expected"]),
            expected.map(|it| format!("TLE {it}"))
        );
        if expected == [false; 3] {
            let table = dir.faults("vici judge grade any --set s");
            assert!(table.contains("is not too slow by the package's safety margin"), "{table}");
        }
    }
}

#[test]
fn an_accepted_submission_that_crashes_has_not_been_timed() {
    let config = format!("{NEW}limits: {{time_resolution: 0.2}}");
    let dir = kattis(&config, &[("submissions/accepted/a.sh", "exit 1")]);
    let ran = grade_scripts(&dir, "", &["sleep 9"]);
    assert!(ran.code == Some(2) && ran.stderr.contains("a.sh could not be timed"), "{ran:?}");
}
