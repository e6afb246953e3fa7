//! `vici crack`.

use crate::support::{Scratch, TIE};

const PLAIN: &str = "The legions crossed the river before dawn.\n";

#[test]
fn decodes_and_reports_on_stderr() {
    let dir = Scratch::with(&[("plain", PLAIN)]);
    let ran = dir.run("vici caesar 19 plain | vici crack");
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(0), PLAIN));
    assert!(
        ran.stderr.starts_with("vici: key 19, English (en), confidence ")
            && !ran.stderr.contains("not sure"),
        "{ran:?}"
    );
    assert_eq!(dir.ok("vici caesar -1 plain -o secret.gz && vici crack secret.gz --key"), "25\n");
}

#[test]
fn a_large_file_or_stream_is_decoded_whole() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 3M -o plain && vici caesar 8 plain -o secret");
    dir.ok("exec 2>/dev/null; cat secret | vici crack | cmp - plain && vici crack secret -o secret && cmp secret plain");
}

#[test]
fn a_plain_header_leaves_doubt_in_a_file_an_archive_and_a_pipe() {
    let dir = Scratch::new();
    dir.ok("(vici gen text --size 60K; vici gen text --size 1M | vici caesar 7) >s && gzip -k s");
    for how in ["vici crack --key s", "vici crack --key s.gz", "cat s | vici crack --key"] {
        let ran = dir.run(how);
        assert_eq!((ran.code, ran.stdout.as_str()), (Some(1), "7\n"), "{how}");
        assert!(ran.stderr.contains("parts of the text have different keys"), "{ran:?}");
    }
    assert_eq!(dir.ok("vici crack s --all | cut -f1 | sed -n 1,2p"), "7\n0\n");
}

#[test]
fn in_doubt_it_writes_no_file_and_prints_its_best_guess() {
    let dir = Scratch::with(&[("s", "jolly\n"), ("old", "kept")]);
    for flags in ["-o s", "-o old", "-o new", "--key -o old"] {
        assert_eq!(dir.faults(&format!("vici crack s {flags}")), "");
    }
    assert_eq!(dir.ok("cat s old; ls"), "jolly\nkeptold\ns\n");
    assert_eq!(dir.faults("vici crack s --crib cheer"), "cheer\n");
}

#[test]
fn only_the_text_may_replace_the_input() {
    let dir = Scratch::with(&[("s", PLAIN), ("cases", "1 a\n"), ("fight", TIE)]);
    let before = dir.ok("ln -s s link; cat *");
    for command in [
        "crack s --key -o s",
        "crack s --all -o link",
        "crack --key -o s <s",
        "caesar --cases cases -o cases",
        "conquest fight -o fight",
    ] {
        dir.fails(&format!("vici {command}"), "this is the input, whose text would be lost");
    }
    assert_eq!(dir.ok("cat *"), before);
}

#[test]
fn an_archive_is_decoded_twice_and_needs_no_temporary_file() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 18M -o plain && vici caesar 8 plain --level 1 -o s.zst");
    dir.ok("TMPDIR=/none vici crack s.zst 2>/dev/null | cmp - plain");
    dir.fails("cat s.zst | TMPDIR=/none vici crack", "cannot hold the stream in a temporary file");
}

#[test]
fn all_lists_every_key_and_a_crib_keeps_some() {
    let dir = Scratch::with(&[("secret", "jolly\x1b\n")]);
    let all = dir.ok("vici crack secret --all --language en");
    assert_eq!(all.lines().count(), 26);
    assert!(
        all.lines()
            .take(5)
            .any(|line| line.starts_with("7\ten\t") && line.ends_with("%\tcheer\\u{1b}")),
        "{all}"
    );
    assert_eq!(dir.ok("vici crack secret --all --crib Cheer").lines().count(), 1);
    dir.fails("vici crack secret --crib merry", "no shift of the text contains the crib");
}

#[test]
fn doubt_is_stated_and_no_letters_is_an_error() {
    let dir = Scratch::new();
    assert!(dir.run("echo b | vici crack --key").stderr.contains("not sure"));
    assert_eq!(dir.fails("echo 123 | vici crack", "standard input: no letters"), "");
}

#[test]
fn a_string_is_cracked_as_a_file_is() {
    let dir = Scratch::new();
    let secret = "--text \"$(vici caesar 5 --text 'The die is cast, and we cross tonight')\"";
    assert_eq!(dir.ok(&format!("vici crack {secret} --key")), "5\n");
    assert_eq!(
        dir.run(&format!("vici crack {secret}")).stdout,
        "The die is cast, and we cross tonight\n"
    );
    dir.fails("vici crack --text 123", "no letters");
}

#[test]
fn a_key_that_only_the_crib_supports_is_called_that() {
    let dir = Scratch::new();
    let said =
        |text: &str| dir.run(&format!("vici crack --key --crib pico --text '{text}'")).stderr;
    for flag in [
        "picoCTF{furvvlqjwkhuxelfrq}",
        "picoCTF{gvswwmrk_xli_vyfmgsr_ex_hear}",
        "pico{ynkooejcpdanqxeykj}",
    ] {
        assert!(said(flag).contains("only the crib supports this key"), "{flag}");
    }
    assert_eq!(said("slfrFWI{furvvlqj_wkh_ulyhu_dw_gdzq}"), "");
}
