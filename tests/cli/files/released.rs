//! What earlier releases left on disk.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use crate::support::Scratch;

/// A copy of a folder in which an old release had done `1` and `.git/1`, and not `2` or `.git/2`.
fn cut_short(version: u32, line: &str, action: &str, shifted: &str) -> Scratch {
    let dir = Scratch::new();
    let fingerprint = |inode: u64, len: usize, seconds: u64| json!({"id": {"inode": inode, "born": 1}, "len": len, "modified": seconds * 1_000_000_000});
    let mut files = Vec::new();
    let mut events = String::new();
    for (name, inode) in ["1", "2", ".git/1", ".git/2"].into_iter().zip(1..) {
        let is_done = name.ends_with('1');
        let text = format!("{}\0", if is_done { shifted } else { "a" });
        dir.write(format!("d/{name}"), &text);
        let time = UNIX_EPOCH + Duration::from_secs(if is_done { 2 } else { 1 });
        fs::File::open(dir.path(format!("d/{name}"))).unwrap().set_modified(time).unwrap();
        let old = fingerprint(inode, text.len(), 1);
        files.push(json!([name, old]));
        if is_done {
            let new = fingerprint(inode + 10, text.len(), 2);
            let replacing = json!({"replacing": {"name": name, "old": old, "new": new}});
            events += &format!("\n{replacing}\n{}", json!({"replaced": name}));
        }
    }
    let mut role =
        json!({"command": line, "key": {"action": action, "roots": [""], "selection": []}});
    let mut header = json!({"vici_journal": version, "run": 7, "boot": "gone", "own": null});
    if version == 2 {
        role["portable"] = json!({"home": "/d", "working_folder": "/", "line": line});
        role["key"]["keep_times"] = false.into();
        header["is_undo"] = false.into();
        header["results"] = json!([]);
    }
    header["role"] = json!({"journal": role});
    header["files"] = files.into();
    dir.write("d/.vici-journal", format!("{header}{events}"));
    dir
}

#[test]
fn journals_of_versions_1_and_2_are_finished_and_undone_with_all_their_files() {
    for (line, action, shifted, same, opposite) in [
        ("vici caesar 1 -i d", "a0! to b0!, auto", "b", "1", "--decode 1"),
        ("cd 'a -d' && vici caesar 13 -i d", "a0! to n0!, auto", "n", "13", "-d 13"),
        ("vici caesar 13 -id d", "a0! to n0!, auto", "n", "-d 13", "13"),
        (
            "…",
            "a0! to c5!, bytes, raw",
            "c",
            "2 --digits 5 --encoding utf-8 --raw",
            "-2 --digits 5 --encoding latin1 --raw",
        ),
        ("…", r"a0! to g6\', auto", "g", "6 --alphabet printable", "-6 --alphabet printable"),
    ] {
        for version in [1, 2] {
            for (args, letter) in [(same, shifted), (opposite, "a")] {
                let dir = cut_short(version, line, action, shifted);
                dir.fails("vici caesar 5 --binary -i d", "was cut short");
                let ran = dir.run(&format!(
                    "vici caesar {args} -i d && cat d/* d/.git/* && ls -A d | wc -l"
                ));
                let expected = format!("{letter}\0").repeat(4) + "3";
                assert_eq!(
                    ran.stdout.replace([' ', '\n'], ""),
                    expected,
                    "{line}, {args}: {ran:?}"
                );
            }
        }
    }
}

#[test]
fn the_changelog_decodes_a_tree_that_was_shifted_whole() {
    let dir = Scratch::with(&[
        ("project/notes", "Veni"),
        ("project/.git/HEAD", "ref: refs/heads/main"),
        ("project/lib/.hg/requires", "store"),
        ("project/a b/.git", "gitdir: ../.git/modules/a"),
        ("project/tool", "ELF\0abc"),
    ]);
    dir.write("project/.git/objects/ab", b"x\x01K\xca\xc9OR0f\x83\x65\x83\x58\x83\x67");
    dir.write("project/japanese", encoding_rs::SHIFT_JIS.encode("テストのデータです。 abc\n").0);
    dir.write("project/wide", crate::support::utf16("あ abc"));
    dir.ok("cp -R project original");
    // As the earlier releases did: UTF-16 by its code units, and all else byte by byte.
    let shift = "LC_ALL=C tr a-zA-Z d-za-cD-ZA-C <\"$0\" >new && mv new \"$0\"";
    dir.ok(&format!("find project -type f -exec bash -c '{shift}' {{}} ';'"));
    dir.write("project/wide", crate::support::utf16("あ def"));

    let changelog = include_str!("../../../CHANGELOG.md");
    let (_, step) = changelog.split_once("```sh\n").unwrap();
    dir.ok(step.split_once("```").unwrap().0);
    dir.ok("diff -r original project");
}
