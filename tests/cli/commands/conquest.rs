//! `vici conquest`.

use crate::support::{DEFEAT, Scratch, TIE, VICTORY, json, utf16};

fn batch() -> String {
    [VICTORY, TIE, DEFEAT].concat()
}

#[test]
fn one_case_on_stdin_is_an_answer_for_the_judge() {
    let dir = Scratch::with(&[("case", DEFEAT)]);
    assert_eq!(dir.ok("cat case | vici conquest"), "DEFEAT\n");
}

#[test]
fn every_form_of_a_batch_gives_the_same_verdicts() {
    let dir = Scratch::new();
    let text = batch();
    let big_endian: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let forms = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \n\t\n"),
        text.replace(' ', "\t \u{a0}\u{202f}\u{3000}"),
        text.replace(' ', " 000000000000000000000"),
        text.replace(' ', " +"),
        text.to_lowercase(),
        text.trim_end().into(),
        format!("\u{feff}\r\n 3 \r\n{text}\x1a"),
        ["", VICTORY, TIE, DEFEAT].join("\u{feff}"),
    ];
    let joined_utf16 = [VICTORY, TIE, DEFEAT].map(utf16).concat();
    for form in
        forms.map(String::into_bytes).into_iter().chain([utf16(&text), joined_utf16, big_endian])
    {
        dir.write("batch", &form);
        assert_eq!(
            dir.ok("vici conquest batch; cat batch | vici conquest"),
            "VICTORY\nTIE\nDEFEAT\n".repeat(2),
            "{form:?}"
        );
    }
}

#[test]
fn an_error_names_its_place_and_cause_after_the_answers_before_it() {
    let dir = Scratch::new();
    let long = format!("1 1\nA 1{}\nA 1\n", " ".repeat(4094));
    for (second_case, place, cause) in [
        ("1 5\nA 1\nB 1\n", "line 8, case 2", "\"B\" is not A or D"),
        ("1 5\nA -2\nA 1\n", "line 7, case 2", "damage cannot be negative"),
        ("1 5\nA 2.0\nA 1\n", "line 7, case 2", "damage is a whole number"),
        ("1 5\nA 1000000000000000001\nA 1\n", "line 7, case 2", "damage is at most 10^18"),
        ("1 5\nA 9\nA x\n", "line 8, case 2", "found \"A x\""),
        ("1 5\nA9\nA 1\n", "line 7, case 2", "a space must follow the letter"),
        ("1 5\nA\nA 1\n", "line 7, case 2", "the damage is missing"),
        (
            "2 5\nA 1\nA 1\nA 1\n",
            "line 6, case 2",
            "expected 4 actions in the case that starts here, found 3",
        ),
        ("2 5\nA 1\n1 1\nA 1\nA 1\n", "line 6, case 2", "found 1 before the next header"),
        ("D 3\n", "line 6, case 2", "that is an action"),
        ("50 1\nA 1\nA 1\n", "line 6, case 2", "rounds, then health"),
        ("1 5\nA 1\nA 12 100\n", "line 8, case 2", "without its final newline"),
        (
            "Fight \x1b[1m\n",
            "line 6, case 2",
            "expected a header (rounds, then health), found \"Fight \\u{1b}[1m\"",
        ),
        ("100000001 5\n", "line 6, case 2", "rounds is at most 10^8"),
        ("0 5\n", "line 6, case 2", "rounds is at least 1"),
        ("1 0\nA 1\nA 1\n", "line 6, case 2", "health is at least 1"),
        ("7\n", "line 6, case 2", "only the first line"),
        (&long, "line 7, case 2", "at most 4096 bytes"),
    ] {
        dir.write("bad.in", [TIE, second_case].concat());
        let ran = dir.run("vici conquest bad.in");
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), "TIE\n"), "{second_case}");
        assert!(
            ran.stderr.starts_with(&format!("vici: bad.in: {place}: "))
                && ran.stderr.contains(cause),
            "{ran:?}"
        );
    }
}

#[test]
fn a_leading_count_is_checked() {
    let dir = Scratch::with(&[("few", &format!("2\n{TIE}")), ("many", &format!("\n0\n{TIE}"))]);
    assert_eq!(
        dir.fails("vici conquest few", "line 1: expected 2 cases, as this line announces, found 1"),
        "TIE\n"
    );
    dir.fails("vici conquest many --keep-going", "line 2: expected 0 cases");
}

#[test]
fn keep_going_puts_error_in_each_bad_place() {
    let text = [TIE, "2 5\nA 1\n7\nA x\nA 1\n", "1 0\nA 1\nA 1\n", "2 9\nA 1\n", DEFEAT].concat();
    let dir = Scratch::with(&[("batch", &text)]);
    let ran = dir.run("vici conquest batch --keep-going -o out");
    assert_eq!(
        (ran.code, dir.read("out").as_str()),
        (Some(2), "TIE\nERROR\nERROR\nERROR\nDEFEAT\n")
    );
    let places: Vec<_> = ran.stderr.lines().map(|line| line.split(": ").nth(2).unwrap()).collect();
    assert_eq!(places, ["line 8, case 2", "line 11, case 3", "line 14, case 4"]);

    let second = json(
        dir.fails("vici conquest batch --keep-going --json", "line 8").lines().nth(1).unwrap(),
    );
    assert_eq!(
        (&second["case"], &second["verdict"], &second["line"]),
        (&2.into(), &"ERROR".into(), &8.into())
    );
    let summary = dir.fails("vici conquest batch --keep-going --summary", "line 8");
    assert_eq!(summary, "VICTORY\t0\nDEFEAT\t1\nTIE\t1\nERROR\t3\nTOTAL\t5\n");
}

#[test]
fn json_and_summary() {
    let dir = Scratch::with(&[("batch", &batch()), ("a\"\tb", "1 5\nA 9\nA 9\n")]);
    assert_eq!(
        dir.ok("vici conquest batch batch --summary"),
        "VICTORY\t2\nDEFEAT\t2\nTIE\t2\nTOTAL\t6\n"
    );
    assert_eq!(json(&dir.ok("vici conquest batch --summary --json"))["cases"], 3);
    let expected = r#"{"file":"a\"\tb","case":1,"verdict":"VICTORY","round":1,"player_health":5,"enemy_health":-4}"#;
    assert_eq!(json(&dir.ok("vici conquest a* /dev/null --json")), json(expected));
}

#[test]
fn large_batches_give_the_same_however_they_run() {
    let dir = Scratch::new();
    // The giant has more rounds than are held, so half of a file of it is read twice.
    for (shape, size) in [("uniform", "3M"), ("long", "3M"), ("tiny", "3M"), ("giant", "14M")] {
        dir.ok(&format!("vici gen conquest --shape {shape} --size {size} -o in"));
        dir.ok("cat in | vici conquest --json --simd scalar -j1 >expected");
        for how in ["in", "in -j5", "in --no-mmap", "< <(cat in)"] {
            dir.ok(&format!("vici conquest --json {how} | cmp - expected"));
        }
        dir.ok("vici conquest in | cmp - <(cut -d'\"' -f6 expected)");
    }
}

#[test]
fn explain_shows_each_turn_and_marks_the_last() {
    let expected = "\
case 1: 3 rounds, health 100
  round  side    action  player   enemy  what happened
      1  player  A 50       100      50  hits: enemy loses 50
      1  enemy   A 90        10      50  hits: player loses 90
>     2  player  D 10         0      50  fails, a dodge follows: player loses 10
DEFEAT: the player falls in round 2, player 0, enemy 50

";
    assert_eq!(Scratch::with(&[("case", DEFEAT)]).ok("vici conquest case --explain"), expected);
}
