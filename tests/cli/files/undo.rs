//! In-place runs that are cut short and then undone.

use super::in_place::{ALL, CLEAN, cut_short, finishes, starts};
use crate::support::Scratch;

#[track_caller]
fn undoes(dir: &Scratch, command: &str) {
    let ran = dir.run(command);
    let says_so = ran.stderr.contains("undoing a run that was cut short");
    assert!(ran.code == Some(0) && says_so, "{command}: {ran:?}");
}

/// The command that finishes, and the opposite one, from a refusal of `other`.
fn shown_commands(dir: &Scratch, other: &str) -> [String; 2] {
    let refusal = dir.run(other).stderr;
    let shown = refusal.lines().filter_map(|line| line.strip_prefix("  "));
    let shown: Vec<_> = shown.take(2).map(|command| format!("cd /; {command}")).collect();
    shown.try_into().expect(&refusal)
}

#[test]
fn the_opposite_command_restores_what_was_done_and_touches_nothing_else() {
    for (run, undo) in [
        ("1 -i logs", "--decode 1 -i logs"),
        ("1 -i logs", "25 -i ./logs"),
        ("-d 25 -i logs", "25 -i logs"),
        ("1 logs --out-dir logs", "-1 logs --out-dir logs"),
    ] {
        let dir = cut_short(&format!("vici caesar {run}"));
        let untouched = dir.ok("printf x >logs/new; ls -i logs/2 logs/new");
        undoes(&dir, &format!("vici caesar {undo}"));
        assert_eq!(dir.ok("ls -i logs/2 logs/new; rm logs/new"), untouched);
        assert_eq!((starts(&dir).as_str(), dir.ok(ALL).as_str()), ("aaa", CLEAN));
    }
}

#[test]
fn decode_tells_the_directions_of_a_shift_that_is_its_own_inverse() {
    for (run, next, expected) in [
        ("13", "13", "nn"),
        ("13", "--decode 13", "aa"),
        ("-d 13", "13", "aa"),
        ("-d 13", "--decode 39", "nn"),
        ("47 --alphabet printable", "-d 47 --alphabet printable", "aa"),
    ] {
        let dir = Scratch::with(&[("d/1", "a"), ("d/2", &"a".repeat(100_000))]);
        dir.fails(&format!("ulimit -f 50; vici caesar {run} -i d"), "not done yet");
        let ran = dir.run(&format!("vici caesar {next} -i d && head -qc 1 d/* && ls -A d"));
        assert_eq!(ran.stdout, format!("{expected}1\n2\n"), "{run}, then {next}");
    }
}

#[test]
fn an_undo_that_is_cut_short_goes_on_in_either_direction() {
    for shift in [1, 13] {
        for goes_back in [true, false] {
            let [middle, large] = [30_000, 100_000].map(|len| "a".repeat(len));
            let dir = Scratch::with(&[("d/1", "a"), ("d/2", &middle), ("d/3", &large)]);
            dir.fails(&format!("ulimit -f 50; vici caesar {shift} -i d"), "finishes the run");
            dir.fails(&format!("ulimit -f 20; vici caesar -d {shift} -i d"), "finishes the undo");
            dir.fails("vici caesar 2 -i d", "cut short. This finishes the undo");
            let [undo, run] = shown_commands(&dir, "vici caesar 2 -i d");
            let letter = if goes_back {
                undoes(&dir, &undo);
                'a'
            } else {
                finishes(&dir, &run);
                char::from(b'a' + shift)
            };
            assert_eq!(
                dir.ok("head -qc 1 d/*; ls -A d"),
                format!("{letter}{letter}{letter}1\n2\n3\n")
            );
        }
    }
}

#[test]
fn both_commands_of_a_refusal_work_wherever_the_folder_is_now() {
    let flags = "--digits 2 --encoding latin1 --keep-times --exclude '* x' --level 1";
    for command in [
        format!("vici caesar -di 25 {flags} logs"),
        "vici caesar 1 --raw logs --out-dir=logs".into(),
        "mkdir gone; cd gone; trap 'rmdir ../gone' EXIT; vici caesar 1 -i ../logs".into(),
    ] {
        for (change, now) in [(":", "logs"), ("mv logs \"it's\"", "it*"), ("cp -a logs new", "new")]
        {
            for goes_back in [false, true] {
                let dir = cut_short(&command);
                let [run, undo] =
                    shown_commands(&dir, &format!("{change}; vici caesar 2 -i {now}"));
                if goes_back {
                    undoes(&dir, &undo)
                } else {
                    finishes(&dir, &run)
                }
                let texts = dir.ok(&format!("cd {now}; head -qc 1 1 2 deep/3; find . -name '.v*'"));
                assert_eq!(texts, if goes_back { "aaa" } else { "bbb" }, "{command}; {change}");
            }
        }
    }
}

#[test]
fn a_dry_run_says_what_an_undo_would_do() {
    let dir = cut_short("vici caesar 1 -i logs");
    let journal = dir.read("logs/.vici-journal");
    let ran = dir.run("vici caesar -d 1 -i logs --dry-run");
    assert_eq!(ran.stdout, "logs/1\tlogs/1\nlogs/deep/3\tlogs/deep/3\n");
    assert_eq!(ran.stderr, "vici: undoing a run that was cut short: it had done 2 of 3 files\n");
    assert_eq!((starts(&dir), dir.read("logs/.vici-journal")), ("bab".into(), journal));
}

#[test]
fn an_undo_leaves_alone_what_is_not_known_to_be_a_result() {
    for (change, code, said, texts) in [
        ("printf x >>1", 2, "logs/1: it has changed", "bx"),
        ("cp 1 1.bak", 0, "logs/1.bak: left alone", "ab"),
        ("cp 1 1.bak; mv 1 ..", 2, "logs/1: it was shifted, and was not found, so", "b"),
    ] {
        let dir = cut_short("vici caesar 1 -i logs");
        let ran = dir.run(&format!("(cd logs; {change}); vici caesar -d 1 -i logs"));
        assert!(ran.code == Some(code) && ran.stderr.contains(said), "{ran:?}");
        assert_eq!(dir.ok("cat logs/1* logs/deep/3"), format!("{texts}a"));
    }
}

#[test]
fn an_undo_brings_back_the_times_that_the_run_kept() {
    let dir = cut_short("touch -t 200001010000 old logs/1; vici caesar 1 -i logs --keep-times");
    undoes(&dir, "vici caesar -d 1 -i logs --keep-times");
    dir.ok("[ ! logs/1 -nt old ]");
    assert_eq!(starts(&dir), "aaa");
}

#[test]
fn an_original_that_is_back_from_a_backup_is_not_undone() {
    for flag in ["", "--keep-times"] {
        let dir = cut_short(&format!("cp -a logs backup; vici caesar 1 -i logs {flag}"));
        // The clock must tick.
        dir.ok("sleep 0.05; cp -p backup/1 logs/1");
        dir.fails(&format!("vici caesar -d 1 -i logs {flag}"), "logs/1: it has changed");
        assert_eq!(starts(&dir), "aaa");
    }
}

#[test]
fn the_commands_of_a_refusal_do_not_go_through_a_link_that_may_change() {
    let dir = cut_short("ln -s logs current; vici caesar 1 -i current");
    dir.ok("mkdir next; printf a >next/1; rm current; ln -s next current");
    let [_, undo] = shown_commands(&dir, "vici caesar 2 -i logs");
    undoes(&dir, &undo);
    assert_eq!(starts(&dir) + &dir.read("next/1"), "aaaa");
}

#[test]
fn a_run_that_replaced_no_file_says_that_there_is_nothing_to_undo() {
    let dir = Scratch::with(&[("f", &"a".repeat(100_000))]);
    dir.fails("ulimit -f 50; vici caesar 1 -i f", "there is nothing to undo");
}
