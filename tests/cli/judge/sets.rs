//! `judge verify`, `validate` and `pack`, and the layouts that they read.

use super::support::zip;
use crate::support::{DEFEAT, Scratch, TIE, json, utf16};

#[test]
fn every_layout_of_pairs_in_a_folder_or_a_zip() {
    let files = [
        ("set/a/10.in", TIE),
        ("set/a/10.out", "WRONG"),
        ("set/a/2.in", TIE),
        ("set/a/2.ans", "tie\n"),
        ("set/data/secret/g/x.1.in", DEFEAT),
        ("set/data/secret/g/x.1.ans", " DEFEAT \r\n\r\n"),
        ("set/tests/01", TIE),
        ("set/tests/01.a", "\u{feff}TIE"),
        ("set/input1.txt", TIE),
        ("set/output1.txt", "TIE\n"),
        ("set/input/input00.txt", TIE),
        ("set/output/output00.txt", "TIE\n"),
        ("set/__MACOSX/a/2.in", "stray"),
        ("set/a/._2.in", "stray"),
        ("set/README.txt", "stray"),
    ];
    let dir = Scratch::with(&files);
    dir.write("set.zip", zip(&files.map(|(name, text)| (&name[4..], text.as_bytes()))));
    let expected = "\
a/2.in: 2.ans: expected \"TIE\", found \"tie\"
a/10.in: 10.out: expected \"TIE\", found \"WRONG\"
6 cases: 4 right, 2 faults
";
    assert_eq!(dir.faults("vici judge verify conquest set"), expected);
    assert_eq!(dir.faults("vici judge verify conquest set.zip"), expected);
}

#[test]
fn nothing_passes_silently() {
    let dir = Scratch::with(&[
        ("s/1.in", TIE),
        ("s/2.out", "TIE"),
        ("s/3.in", "x"),
        ("s/3.out", ""),
        ("s/4.in", ""),
        ("s/4.out", ""),
        ("none/notes", ""),
    ]);
    let report = json(&dir.faults("vici judge verify conquest s --json"));
    let kinds: Vec<_> = report["faults"]
        .as_array()
        .unwrap()
        .iter()
        .map(|fault| fault["kind"].as_str().unwrap())
        .collect();
    assert_eq!(kinds, ["no_answer", "bad_input", "bad_input", "set"]);
    assert!(dir.faults("vici judge verify conquest none").contains("no cases"));
    assert!(dir.faults("vici judge test conquest --set none -- true").contains("no cases"));
    assert!(dir.faults("vici judge validate conquest none").contains("no cases"));
    dir.fails("vici judge verify conquest s/1.in", "expected a folder or a zip");
    dir.fails("vici judge verify conquest missing", "missing: ");
}

#[test]
fn init_yml_in_block_or_flow_style() {
    let cases = zip(&[
        ("01", TIE.as_bytes()),
        ("one", b"TIE"),
        ("d/b.txt", DEFEAT.as_bytes()),
        ("two", b"DEFEAT"),
    ]);
    let block = "archive: cases.zip\ntest_cases:\n- in: 01\n  out: one\n- points: 5\n  out: two\n  batched:\n  - in: d/b.txt\n";
    let flow = "{archive: cases.zip, test_cases: [{in: '01', out: one}, {batched: [{in: d/b.txt, out: two}]}]}";
    let dir = Scratch::new();
    dir.write("p/cases.zip", &cases);
    for config in [block, flow] {
        dir.write("p/init.yml", config);
        dir.write(
            "p.zip",
            zip(&[("deep/init.yml", config.as_bytes()), ("deep/cases.zip", &cases)]),
        );
        for set in ["p", "p/init.yml", "p.zip"] {
            assert_eq!(
                dir.ok(&format!("vici judge verify conquest {set}")),
                "2 cases: 2 right, 0 faults\n"
            );
        }
    }
    for (config, message) in [
        ("test_cases+: 'import os'", "the key \"test_cases+\" holds Python"),
        ("test_cases:\n- {in++: x}", "the key \"in++\""),
        ("archive: gone.zip", "the archive gone.zip"),
        ("{generator: g.cpp, test_cases: [{points: 1}]}", "vici runs no generator"),
        ("test_cases: [{in: 1.10}]", "in: put a name such as 1.1 in quotes"),
        ("test_cases: [1.in]", "case 1: expected keys"),
        ("test_cases: [{batched: [{batched: []}]}]", "case 1: expected keys"),
        ("test_cases: [", "init.yml: "),
    ] {
        dir.write("p/init.yml", config);
        dir.fails("vici judge verify conquest p", message);
    }
    dir.write("p/init.yml", "test_cases: [{in: ../p.zip, out: x}]");
    assert!(dir.faults("vici judge verify conquest p").contains("no such file"));
    assert!(dir.faults("vici judge validate conquest p/init.yml").contains("no such file"));
}

#[test]
fn a_zip_past_the_limit_is_refused() {
    let dir = Scratch::new();
    let honest = zip(&[("1.in", TIE.as_bytes()), ("1.out", b"TIE"), ("2.in", b"")]);
    for (claimed, message) in
        [(1_u32 << 29, "the limit for a file"), (0xf000_0000, "the limit is 4 GiB"), (2, "1.in: ")]
    {
        let mut bytes = honest.clone();
        for entry in memchr::memmem::find_iter(&honest, b"PK\x01\x02") {
            bytes[entry + 24..][..4].copy_from_slice(&claimed.to_le_bytes());
        }
        dir.write("set.zip", bytes);
        dir.fails("vici judge verify conquest set.zip", message);
    }
}

#[test]
fn caesar_answers_compare_exactly_but_for_line_ends() {
    let dir = Scratch::with(&[("s/1.in", "4 a B z\n")]);
    for answer in ["e F d".into(), "e F d\r\n".into(), "\u{feff}e F d\n".into(), utf16("e F d\r\n")]
    {
        dir.write("s/1.out", answer);
        dir.ok("vici judge verify caesar s");
    }
    for answer in ["e  F d\n", "e F d \n", " e F d\n", "e f d\n", "e F d\nx\n"] {
        dir.write("s/1.out", answer);
        dir.faults("vici judge verify caesar s");
    }
}

#[test]
fn write_fills_in_answers_and_overwrites_none() {
    let dir = Scratch::with(&[
        ("s/1.in", TIE),
        ("s/2.in", TIE),
        ("s/2.out", "mine"),
        ("s/03", TIE),
        ("s/input4.txt", TIE),
    ]);
    assert!(
        dir.faults("vici judge verify conquest s --write")
            .ends_with("4 cases: 0 right, 3 written, 1 fault\n")
    );
    assert_eq!(dir.ok("cat s/1.out s/03.a s/output4.txt s/2.out"), "TIE\nTIE\nTIE\nmine");
    dir.write("s.zip", zip(&[("1.in", TIE.as_bytes())]));
    dir.fails("vici judge verify conquest s.zip --write", "cannot add an answer to a zip");
}

#[test]
fn validate_gives_line_and_column() {
    let dir = Scratch::new();
    let too_long = format!("1 {}\n", "a".repeat(8001));
    for (problem, input, place, found) in [
        ("conquest", "\u{feff}1 1\nA 1\nA 1\n", "1:1", "a byte order mark"),
        ("conquest", "1001 1\n", "1:1", "\"1001\""),
        ("conquest", "1 0\nA 1\nA 1\n", "1:3", "\"0\""),
        ("conquest", "1  1\nA 1\nA 1\n", "1:3", "a space"),
        ("conquest", "1 1\r\nA 1\nA 1\n", "1:4", "a carriage return"),
        ("conquest", "1 1\na 1\nA 1\n", "2:1", "\"a\""),
        ("conquest", "1 1\nA 01\nA 1\n", "2:3", "\"01\", with a leading zero"),
        ("conquest", "1 1\nA +1\nA 1\n", "2:3", "\"+1\""),
        ("conquest", "1 1\nA 1\nA 1", "3:4", "the end of the file"),
        ("conquest", "1 1\nA 1\nA 1\n\n", "4:1", "a line feed"),
        ("caesar", "26 a\n", "1:1", "\"26\""),
        ("caesar", "1 \n", "1:3", "a line feed"),
        ("caesar", "1 ab.\n", "1:5", "\".\""),
        ("caesar", &too_long, "1:8003", "8001"),
    ] {
        dir.write("x.in", input);
        let report = dir.faults(&format!("vici judge validate {problem} x.in"));
        assert!(
            report.starts_with(&format!("x.in:{place}: expected "))
                && report.contains(&format!("found {found}\n")),
            "{report}"
        );
    }
    dir.fails("vici judge validate caesar x.in missing", "missing: cannot read");
}

#[test]
fn every_pack_is_valid_right_and_repeatable() {
    for problem in ["caesar", "conquest"] {
        for (layout, file) in
            [("plain", "01.out"), ("dmoj", "init.yml"), ("kattis", "data/secret/04.ans")]
        {
            let dir = Scratch::new();
            dir.ok(&format!("mkdir a; for to in a b/c; do vici judge pack {problem} $to --layout {layout} --seed 5 2>/dev/null; done"));
            dir.ok(&format!("diff -r a b/c && test -f a/{file} && vici judge validate {problem} a && vici judge verify {problem} a"));
            dir.fails(&format!("vici judge pack {problem} a"), "a: the destination is not empty");
        }
    }
}

#[test]
fn the_shipped_data_is_right() {
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/data");
    let report = Scratch::new().ok(&format!(
        "cd '{data}' && vici judge verify caesar caesar && vici judge verify conquest conquest"
    ));
    assert_eq!(report, "3 cases: 3 right, 0 faults\n4 cases: 4 right, 0 faults\n");
}

#[test]
fn other_names_pair_by_their_twins_or_are_warned_of() {
    let dir = Scratch::with(&[("s/left.in.9", TIE), ("s/more.zip", ""), ("s/README.md", "")]);
    for (input, answer) in [
        ("p.in.1", "p.out.1"),
        ("2.in.txt", "2.out.txt"),
        ("Input3.txt", "Output3.txt"),
        ("4.IN", "4.OUT"),
        ("in/5.txt", "out/5.txt"),
        ("in/06", "out/06"),
    ] {
        dir.write(format!("s/{input}"), TIE);
        dir.write(format!("s/{answer}"), "WRONG");
    }
    let ran = dir.run("ln -s nowhere 's/.#lock' && vici judge verify conquest s");
    assert!(ran.stdout.ends_with("6 cases: 0 right, 6 faults\n"), "{ran:?}");
    assert_eq!(
        ran.stderr,
        "vici: s: warning: skipped 2 files that no case uses, such as left.in.9\n"
    );

    dir.write("s/in/7.in", TIE);
    dir.faults("vici judge verify conquest s --write");
    assert_eq!(dir.read("s/out/7.out"), "TIE\n");
}
