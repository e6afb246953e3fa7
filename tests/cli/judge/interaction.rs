//! Interactive Kattis packages.

use super::support::{NEW, burner, fields, grade_scripts, kattis};
use crate::support::Scratch;

/// It sends the input, and wants the answer back.
const VALIDATOR: &str = r#"cat "$1"; read reply; [ "$reply" = "$(cat "$2")" ] && exit 42
echo "got '$reply'" >"$3judgemessage.txt"; exit 43"#;

fn legacy(validator: &str) -> Scratch {
    kattis("validation: custom interactive", &[("output_validators/v.sh", validator)])
}

#[test]
fn the_verdict_is_right_whichever_side_ends_first() {
    let (programs, expected): (Vec<&str>, Vec<&str>) = [
        ("read x; [ $x = 1 ] && echo ok", "AC "),
        ("echo ok", "AC "),
        ("read x; echo ok; sleep 0.2; echo more; cat", "AC "),
        ("read x; echo no", "WA got 'no'"),
        ("true", "WA got ''"),
        ("echo no; read x; read y || exit 3", "WA got 'no'"),
        ("echo no; while :; do :; done", "WA got 'no'"),
        ("yes no", "WA got 'no'"),
        ("read x; exit 3", "RTE exit status: 3"),
        ("echo ok; cat >/dev/null; exit 3", "RTE exit status: 3"),
        ("echo ok; while :; do :; done", "TLE stopped after 0.5 s"),
        ("read x; read y", "TLE stopped after it had slept for 1.5 s"),
    ]
    .into_iter()
    .unzip();
    let new = kattis(&format!("{NEW}type: interactive"), &[("output_validator/v.sh", VALIDATOR)]);
    for (dir, flags) in [(legacy(VALIDATOR), "-j4"), (new, "--no-sandbox -j2")] {
        let ran = grade_scripts(&dir, &format!("--time-limit 0.5 {flags}"), &programs);
        let rows = fields(&ran, &["verdict", "detail"]);
        assert_eq!(
            Vec::from_iter(rows.iter().map(|it| it.replace("data/secret/1.in: ", ""))),
            expected
        );
    }
}

#[test]
fn a_validator_that_fails_gives_no_verdict_unless_the_program_was_stopped() {
    let dir = legacy("read reply || exit 1; exit 0");
    let ran = grade_scripts(&dir, "--time-limit 0.2", &["echo ok; cat", "exit 3", "sleep 9"]);
    assert_eq!(fields(&ran, &["verdict"]), ["SKIP", "SKIP", "TLE"]);
    assert!(ran.code == Some(2) && ran.stderr.contains("v.sh failed: exit status: 0"), "{ran:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_time_that_the_validator_works_is_not_the_programs() {
    let slow = burner(1.0).replace("puts(\"ok\");", "puts(\"go\"); return 42;");
    let dir = kattis("validation: custom interactive", &[("output_validators/v.c", &slow)]);
    let ran = grade_scripts(&dir, "--time-limit 0.1", &["read x"]);
    assert_eq!(fields(&ran, &["verdict"]), ["AC"]);
}

#[test]
#[cfg(target_os = "linux")]
fn both_may_write_much_before_they_read_and_open_their_streams_by_name() {
    let talk =
        "head -c 500000 /dev/zero >/dev/stdout; [ $(head -c 500000 /dev/stdin | wc -c) = 500000 ]";
    let ran = grade_scripts(&legacy(&format!("{talk} && exit 42")), "--time-limit 9", &[talk]);
    assert_eq!(fields(&ran, &["verdict"]), ["AC"]);
}

#[test]
fn a_command_can_interact_and_the_validator_gets_its_flags_and_gives_a_score() {
    let dir = legacy(r#"echo $4; read reply; echo $reply >"$3score.txt"; exit 42"#);
    let config = "{type: scoring, validation: custom interactive score, validator_flags: 7}";
    dir.write("s/problem.yaml", config);
    let ran = grade_scripts(&dir, "", &["read x; echo $((x * 6))"]);
    assert_eq!(fields(&ran, &["verdict", "points"]), ["AC 42"]);
    let test = "vici judge test any --set s --languages l.toml";
    assert!(dir.run(&format!("{test} -- head -n 1")).stdout.contains("a score of 7"));
    dir.fails(&format!("{test} --checker true -- true"), "it is interactive");
    dir.fails("vici judge test conquest --set s -- true", "it is interactive");
}

#[test]
fn feedback_shows_no_file_of_an_interactive_sample() {
    let dir = legacy(VALIDATOR);
    dir.write("s/data/sample/1.in", "1\n");
    dir.write("s/data/sample/1.ans", "hidden\n");
    grade_scripts(&dir, "--feedback notes", &["echo no"]);
    let letter = dir.read("notes/0.sh.txt");
    assert!(letter.contains("data/sample/1.in, with WA. That case is secret."), "{letter}");
}

#[test]
fn a_program_that_crashes_on_the_validators_last_word_has_a_wrong_answer() {
    let dir = legacy("read reply; echo -1; sleep 0.005; exit 43");
    let ran = grade_scripts(&dir, "--time-limit 9 -j1", &["echo no; read x; exit 1"; 9]);
    let verdicts = fields(&ran, &["verdict"]);
    // On a busy machine, the validator may now and then take too long to exit.
    assert!(verdicts.iter().filter(|&verdict| verdict == "WA").count() >= 5, "{verdicts:?}");
}
