//! `vici caesar`.

use crate::support::{Scratch, json, utf16};

#[test]
fn any_64_bit_shift_of_a_string() {
    for (args, expected) in [
        ("1 --text AB", "BC\n"),
        ("4 --text 'a B z'", "e F d\n"),
        ("-3 --text dD", "aA\n"),
        ("-d 3 --text -dD", "-aA\n"),
        ("9223372036854775807 --text a", "h\n"),
        ("-d -9223372036854775808 --text a", "i\n"),
        ("18446744073709551615 --text a", "p\n"),
        ("47 --alphabet printable --text 'Hello, ~!'", "w6==@[ OP\n"),
        ("13 --digits 5 --text 'abc 059'", "nop 504\n"),
        ("-d 1 --digits -2 --text b0", "a2\n"),
    ] {
        assert_eq!(Scratch::new().ok(&format!("vici caesar {args}")), expected, "{args}");
    }
}

#[test]
fn bad_usage_is_exit_2() {
    let dir = Scratch::new();
    dir.fails("vici caesar 1.5", "whole number");
    dir.fails("vici caesar 1 --simd mmx", "scalar, portable");
    dir.fails("vici caesar 1 --encoding ebcdic", "shift-jis");
    dir.fails("vici caesar 1 --alphabet printable --digits 1 --text a", "--digits");
    dir.fails("vici caesar $'\\e[2J\\a'", "invalid value");
    assert!(!dir.run("vici caesar $'\\e]0;x\\a\\b'").stderr.contains(['\x1b', '\x07', '\x08']));
}

#[test]
fn a_large_file_matches_tr_however_it_runs() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 5000001 -o text && tr a-zA-Z d-za-cD-ZA-C <text >expected");
    let levels =
        vici::SimdLevel::available().into_iter().map(|level| format!("text --simd {level}"));
    for how in levels.chain(
        ["text -j1", "text -j5", "text --no-mmap", "<text", "< <(cat text)"].map(String::from),
    ) {
        dir.ok(&format!("vici caesar 3 {how} | cmp - expected"));
    }
    dir.ok("vici caesar 3 text -o out && cmp out expected && vici caesar -3 out >back && cmp back text");
}

#[test]
fn stats_go_to_stderr() {
    let ran =
        Scratch::new().run("printf '1 a\\n2 b\\n' | vici caesar --cases - --stats --simd scalar");
    assert_eq!(ran.stdout, "b\nd\n");
    assert!(
        ran.stderr.starts_with("vici: 8 bytes, 2 cases, ")
            && ran.stderr.ends_with(" GB/s, SIMD scalar\n"),
        "{ran:?}"
    );
}

#[test]
fn utf8_latin1_and_utf16_keep_their_other_characters() {
    let dir = Scratch::new();
    for (input, expected) in [
        ("é a あ".as_bytes().to_vec(), "é b あ".as_bytes().to_vec()),
        (b"caf\xe9 \xc0".to_vec(), b"dbg\xe9 \xc0".to_vec()),
        (utf16("あ z😀"), utf16("あ a😀")),
    ] {
        dir.write("in", input);
        dir.write("expected", expected);
        dir.ok("vici caesar 1 in | cmp - expected && cat in | vici caesar 1 | cmp - expected");
    }
}

#[test]
fn double_byte_text_keeps_its_characters_under_its_encoding() {
    let dir = Scratch::new();
    // Five bytes a repeat, so that pairs straddle every kind of chunk border.
    dir.write("in", b"\x83\x65\x83\x58a".repeat(300_000));
    dir.write("expected", b"\x83\x65\x83\x58b".repeat(300_000));
    for name in ["shift-jis", "cp949", "gbk", "big5"] {
        dir.ok(&format!("vici caesar 1 in --encoding {name} | cmp - expected"));
        dir.ok(&format!("cat in | vici caesar 1 --encoding {name} | cmp - expected"));
    }
    dir.ok("vici caesar 1 in --encoding bytes | cmp - <(LC_ALL=C tr a-zA-Z b-zaB-ZA <in)");
}

#[test]
fn cases_as_people_save_them() {
    let dir = Scratch::new();
    let cases = "1 AB\n1 z\n4  a B z \n";
    for form in [
        cases.into(),
        cases.replace('\n', "\r\n").into_bytes(),
        cases.replace('\n', "\r").into_bytes(),
        format!("\u{feff}\n{}", cases.replace('\n', "\n \n")).into_bytes(),
        cases.trim_end_matches('\n').into(),
        utf16(&cases.replace('\n', "\r\n")),
    ] {
        dir.write("cases", form);
        assert_eq!(dir.ok("vici caesar --cases cases"), "BC\na\n e F d \n");
    }
    assert_eq!(dir.ok("echo '4 e F d' | vici caesar -d --cases -"), "a B z\n");
}

#[test]
fn a_bad_case_names_its_place_after_the_answers_before_it() {
    let dir = Scratch::with(&[("cases", "1 a\n\nx y\n1 b\n"), ("count", "2\n1 a\n1 b\n")]);
    assert_eq!(
        dir.fails("vici caesar --cases cases", "cases: line 3, case 2: expected a shift"),
        "b\n"
    );
    dir.fails("vici caesar --cases count", "line 1, case 1: expected a space and the text");
}

#[test]
fn generated_cases_are_valid_for_the_judge() {
    let dir = Scratch::new();
    dir.ok("vici gen caesar --size 100K -o cases && mkdir set && split -l1 -d -a4 cases set/");
    dir.ok("vici judge validate caesar set/* && vici judge verify caesar set --write");
    let report = json(&dir.ok("vici judge verify caesar set --json"));
    assert_eq!(report["right"], dir.ok("vici caesar --cases cases").lines().count());
}
