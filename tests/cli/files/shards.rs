//! `--shard`.

use crate::support::{DEFEAT, Scratch, TIE, utf16};

#[track_caller]
fn assert_shards_join(dir: &Scratch, command: &str) {
    for count in [1, 2, 7, 40] {
        dir.ok(&format!("for k in $(seq {count}); do vici {command} --shard $k/{count} || exit; done | cmp - <(vici {command})"));
    }
}

#[test]
fn shards_of_a_file_join_up() {
    let dir = Scratch::with(&[("two", &format!("2\n{TIE}{DEFEAT}")), ("empty", "")]);
    dir.write("wide", utf16("あb😀z"));
    dir.ok("vici gen caesar -o cases && vici gen conquest -o batch && vici gen conquest --shape giant -o giant");
    for command in [
        "caesar 3 cases",
        "caesar 3 wide",
        "caesar --cases cases",
        "conquest batch",
        "conquest batch --no-mmap",
        "conquest giant",
        "conquest two",
        "conquest empty",
    ] {
        assert_shards_join(&dir, command);
    }
}

#[test]
fn shards_of_a_list_join_up() {
    let dir = Scratch::with(&[("s/1.in", TIE), ("s/2.in", DEFEAT), ("s/10.in", TIE)]);
    dir.ok("gzip s/2.in");
    assert_shards_join(&dir, "conquest s --json");
    assert_shards_join(&dir, "caesar 1 s/1.in s");
    assert_eq!(dir.ok("vici caesar 1 s --out-dir out --shard 3/3 && ls out"), "10.in\n");
}

#[test]
fn a_shard_owns_the_cases_that_start_in_it_and_numbers_them_from_one() {
    let dir = Scratch::with(&[("batch", &[DEFEAT, TIE, TIE, "x\n"].concat())]);
    assert_eq!(dir.ok("vici conquest batch --shard 1/2"), "DEFEAT\nTIE\n");
    assert!(
        dir.fails("vici conquest batch --shard 2/2 --json", "line 18, case 2")
            .starts_with(r#"{"case":1,"verdict":"TIE""#)
    );
}

#[test]
fn what_cannot_be_split_is_refused_with_the_reason() {
    let dir = Scratch::with(&[("f", TIE)]);
    dir.fails("vici conquest --shard 1/2 < <(cat f)", "cannot be split into shards: a pipe");
    dir.fails("gzip -k f && vici caesar 1 f.gz --shard 1/2", "a compressed file");
    dir.fails("vici caesar 1 f --shard 0/2", "K from 1 to N");
    dir.fails("vici caesar 1 f --shard 1/2 -i", "an output of its own");
    dir.fails("vici caesar 1 f --shard 1/2 -o f", "cannot replace an input");
    for output in ["-i", "-o new/../part", "--out-dir out"] {
        dir.fails(
            &format!("vici caesar 1 . --shard 1/2 {output}"),
            "a folder that shards are reading",
        );
    }
    assert_eq!(dir.read("f"), TIE);
}

#[test]
fn a_dash_for_the_output_is_no_file_in_the_folder() {
    let dir = Scratch::with(&[("1", "a"), ("2", "b")]);
    assert_eq!(dir.ok("vici caesar 1 . --shard 2/2 -o -"), "c");
}
