//! In-place runs that are cut short, that meet each other, or that are only rehearsed.

use crate::support::{Scratch, json};

pub const ALL: &str = "ls -A . logs logs/deep";
pub const CLEAN: &str = ".:\nlogs\n\nlogs:\n1\n2\ndeep\n\nlogs/deep:\n3\n";

/// A folder where a full disk has let `command` do all but the second file.
pub fn cut_short(command: &str) -> Scratch {
    let dir =
        Scratch::with(&[("logs/1", "a"), ("logs/2", &"a".repeat(100_000)), ("logs/deep/3", "a")]);
    dir.fails(
        &format!("ulimit -f 50; {command}"),
        "some files are not done yet. This finishes the run",
    );
    assert_eq!(starts(&dir), "bab");
    dir
}

pub fn starts(dir: &Scratch) -> String {
    ["logs/1", "logs/2", "logs/deep/3"].map(|name| dir.read(name)[..1].to_owned()).concat()
}

#[track_caller]
pub fn finishes(dir: &Scratch, command: &str) {
    let ran = dir.run(command);
    assert!(
        ran.code == Some(0) && ran.stderr.contains("finishing a run that was cut short"),
        "{ran:?}"
    );
}

#[test]
fn the_same_command_finishes_however_it_is_spelled() {
    for command in [
        "vici caesar 1 -i logs",
        "cd logs && vici caesar 27 . --in-place -j3",
        "vici caesar -d 25 -i ./logs/",
    ] {
        let dir = cut_short("vici caesar 1 -i logs");
        finishes(&dir, command);
        assert_eq!((starts(&dir).as_str(), dir.ok(ALL).as_str()), ("bbb", CLEAN));
    }
}

#[test]
fn lists_of_files_and_a_mirror_onto_itself_are_finished_too() {
    for command in ["vici caesar 1 -i $(find logs -type f)", "vici caesar 1 logs --out-dir logs"] {
        let dir = cut_short(command);
        finishes(&dir, command);
        assert_eq!((starts(&dir).as_str(), dir.ok(ALL).as_str()), ("bbb", CLEAN));
    }
}

#[test]
fn a_mirror_may_not_replace_some_inputs_and_copy_others() {
    let dir = Scratch::with(&[("d/1", "a"), ("x", "a")]);
    dir.fails("vici caesar 1 d x --out-dir d", "would replace some inputs and copy others");
    assert_eq!(dir.ok("cat d/*"), "a");
}

#[test]
fn a_hard_link_to_a_file_of_the_run_is_no_file_of_the_run() {
    let command = "vici caesar 1 -i logs --exclude kept";
    let dir = cut_short(&format!(
        "ln logs/2 logs/kept; ln logs/2 out; ln -s ../out logs/link; {command}"
    ));
    finishes(&dir, &format!("ln logs/2 logs/backup; {command}"));
    assert_eq!(starts(&dir) + &dir.ok("head -qc 1 logs/kept logs/backup out"), "bbbaaa");
}

#[test]
fn a_result_with_a_new_ctime_is_in_doubt_if_the_run_keeps_times() {
    let command = "vici caesar 1 -i logs --keep-times";
    for change in ["chmod 600 logs/1", "mv logs/1 away; mv away logs/1"] {
        let dir = cut_short(command);
        // The clock must tick.
        dir.fails(&format!("sleep 0.05; {change}; {command}"), "logs/1: it has changed");
        assert_eq!(starts(&dir), "bbb", "{change}");
    }
}

#[test]
fn any_other_run_on_those_files_is_refused_with_the_command_that_finishes() {
    let dir = cut_short("vici caesar 1 -i logs --exclude 'it'\\''s'");
    dir.ok("ln -s logs/deep/3 link");
    for other in [
        "2 -i logs",
        "-d 1 -i logs",
        "1 -i logs",
        "1 -i .",
        "1 -i logs/deep",
        "1 -i link",
        "1 logs/1 -o logs/1",
    ] {
        dir.fails(&format!("vici caesar {other}"), "was cut short");
    }
    dir.fails("vici crack logs/1 -o logs/1", "was cut short");
    assert_eq!(starts(&dir), "bab");
    let refusal = dir.run("vici caesar 2 -i logs").stderr;
    finishes(&dir, &format!("cd /; {}", refusal.lines().nth(1).unwrap()));
    assert_eq!(starts(&dir), "bbb");
}

#[test]
fn a_marker_refuses_for_its_journal() {
    let dir = Scratch::with(&[("a/1", "a"), ("b/2", &"a".repeat(100_000))]);
    dir.fails("ulimit -f 50; vici caesar 1 -i a b", "not done yet");
    dir.fails("vici caesar 1 -i b", "b/2: an in-place run on it was cut short");
}

#[test]
fn other_files_of_the_folder_and_reading_are_not_held_up() {
    let dir = cut_short("vici caesar 1 -i logs");
    assert_eq!(
        dir.ok("printf a >logs/new && vici caesar 2 -i logs/new && vici caesar 0 logs --exclude 2"),
        "bbc"
    );
    assert_eq!(dir.ok("ls -A logs"), ".vici-journal\n1\n2\ndeep\nnew\n");
}

#[test]
fn a_folder_may_be_moved_or_copied_before_the_finish() {
    for change in ["mv logs other", "cp -a logs other", "cp -R logs other"] {
        let dir = cut_short("vici caesar 1 -i logs");
        finishes(
            &dir,
            &format!("{change} && vici caesar 1 -i other && rm -rf logs && mv other logs"),
        );
        assert_eq!(starts(&dir), "bbb", "{change}");
    }
    let dir = Scratch::with(&[("p/z/1", "a"), ("p/y/2", &"a".repeat(100_000))]);
    dir.fails("cd p; ulimit -f 50; vici caesar 1 -i z y", "not done yet");
    finishes(&dir, "mv p q && cd q && vici caesar 1 -i z y");
    assert_eq!(dir.ok("cat q/z/1; head -c 1 q/y/2; find q -name '.*'"), "bb");
}

#[test]
fn no_rotation_of_logs_before_the_finish_gets_a_file_shifted_twice() {
    for (change, code, said, contents) in [
        ("printf a >4", 0, "logs/4: left alone", "ba"),
        ("mv 1 4", 0, "finishing", "b"),
        ("mv 1 4; printf x >1", 0, "logs/1: left alone", "xb"),
        ("gzip <1 >4; rm 1", 0, "logs/1: the run listed it, and it is no longer there", "b"),
        ("cp -p 1 4; printf xx >1", 2, "logs/1: it has changed", "xxb"),
        ("printf xx >new; mv new 1", 2, "logs/1: it has changed", "xx"),
    ] {
        let dir = cut_short("vici caesar 1 -i logs");
        // A new file with a result's length and time would be taken for it, so the clock must tick.
        let ran = dir.run(&format!("sleep 0.05; (cd logs; {change}); vici caesar 1 -i logs"));
        assert!(ran.code == Some(code) && ran.stderr.contains(said), "{change}: {ran:?}");
        assert_eq!(dir.ok("vici caesar 0 logs/[14]"), contents, "{change}");
    }
}

#[test]
fn a_journal_that_has_lost_its_end_gets_no_file_shifted_twice() {
    for damage in ["head -c -250", "head -n 1", "head -n 3", "sed 2,3d"] {
        for way in ["cat cut >logs/.vici-journal", "mv cut logs/.vici-journal"] {
            let dir = cut_short("vici caesar 1 -j1 -i logs");
            dir.ok(&format!("{damage} logs/.vici-journal >cut && {way}"));
            dir.fails("vici caesar 1 -i logs", "left alone; check whether its text is shifted");
            assert_eq!(starts(&dir), "bbb", "{damage}, {way}");
        }
    }
}

#[test]
fn a_compressed_result_that_the_journal_has_lost_is_in_doubt_too() {
    let dir = Scratch::with(&[("d/2", &"a".repeat(100_000))]);
    dir.ok("printf a >named && gzip <named >d/1.gz && gzip -c named >>d/1.gz");
    dir.fails("ulimit -f 50; vici caesar 1 -i d", "not done yet");
    dir.fails("sed -i '2,$d' d/.vici-journal; vici caesar 1 -i d", "d/1.gz: it has changed");
    assert_eq!(dir.ok("gzip -dc d/1.gz; head -c 1 d/2"), "bbb");
}

#[test]
fn a_journal_with_no_header_stops_every_run_until_it_is_deleted() {
    for damage in ["head -c 0", "tr -dc '\\n' <", "head -c 40", "tail -n +2", "tr -c '' '\\0' <"] {
        let dir = cut_short("vici caesar 1 -i logs");
        dir.ok(&format!("{damage} logs/.vici-journal >cut && cat cut >logs/.vici-journal"));
        for run in ["1 -i logs", "-d 1 -i logs", "1 -i logs/deep", "1 -i logs"] {
            dir.fails(&format!("vici caesar {run}"), "logs/.vici-journal: this journal");
        }
        assert_eq!(starts(&dir), "bab", "{damage}");
        dir.ok("rm logs/.vici-journal && vici caesar 1 -i logs/2");
        assert_eq!(starts(&dir), "bbb");
    }
}

#[test]
fn a_file_that_the_run_did_not_list_is_named_and_left_alone() {
    let dir = cut_short("printf 'a\\0' >logs/binary; vici caesar 1 -i logs");
    let ran = dir.run("cp logs/1 logs/copy; printf x >logs/new; vici caesar 1 -i logs");
    for said in ["logs/copy: left alone", "logs/new: left alone", "takes it): logs/binary"] {
        assert!(ran.code == Some(0) && ran.stderr.contains(said), "{ran:?}");
    }
    assert_eq!(starts(&dir) + &dir.ok("cd logs; cat copy new binary"), "bbbbxa\0");
}

#[test]
fn a_doubt_keeps_the_journal_however_often_the_command_is_repeated() {
    let dir = cut_short("vici caesar 1 -i logs");
    dir.ok("printf x >>logs/1");
    for _ in 0..3 {
        dir.fails("vici caesar 1 -i logs", "logs/1: it has changed");
        assert_eq!(starts(&dir) + &dir.read("logs/1"), "bbbbx");
    }
}

#[test]
fn a_result_that_is_away_for_one_try_is_known_when_it_is_back() {
    let dir = cut_short("vici caesar 1 -i logs");
    dir.fails("mv logs/1 away; ulimit -f 50; vici caesar 1 -i logs", "not done yet");
    finishes(&dir, "mv away logs/1; vici caesar 1 -i logs");
    assert_eq!(starts(&dir), "bbb");
}

#[test]
fn an_original_that_was_edited_is_still_shifted() {
    for edit in ["printf aa >>logs/2", "printf aa >new && mv new logs/2"] {
        let dir = cut_short("vici caesar 1 -i logs");
        finishes(&dir, &format!("{edit} && vici caesar 1 -i logs"));
        assert_eq!(starts(&dir), "bbb");
    }
}

#[test]
fn an_original_is_in_doubt_if_a_result_that_has_gone_may_be_in_it() {
    for copy in ["cp logs/1.txt new; mv new logs/2", "cp logs/1.txt logs/2"] {
        let dir = cut_short("echo b >logs/1.txt; vici caesar 1 -i logs");
        dir.fails(
            &format!("{copy}; rm logs/1.txt; vici caesar 1 -i logs"),
            "logs/2: it has changed",
        );
        assert_eq!(dir.read("logs/2"), "c\n");
    }
}

#[test]
fn a_named_result_that_has_gone_is_named_and_holds_up_nothing() {
    let command = "vici caesar 1 -i logs/1 logs/2 logs/deep/3";
    let dir = cut_short(command);
    let ran = dir.run(&format!("gzip logs/1; {command}"));
    assert!(ran.code == Some(0) && ran.stderr.contains("/logs/1: the run listed it"), "{ran:?}");
    assert_eq!(dir.ok("gzip -d logs/1.gz; head -qc 1 logs/1 logs/2"), "bb");
}

#[test]
fn a_folder_that_was_compressed_with_its_journal_is_refused_until_it_is_decompressed() {
    let dir = cut_short("vici caesar 1 -i logs");
    dir.fails("gzip -r logs; vici caesar 1 -i logs", "logs/.vici-journal.gz: this journal");
    finishes(&dir, "gzip -dr logs; vici caesar 1 -i logs");
    assert_eq!(starts(&dir), "bbb");
}

#[test]
fn a_marker_whose_journal_has_moved_still_refuses() {
    let dir = Scratch::with(&[("a/1", "a"), ("b/1", "a"), ("b/2", &"a".repeat(100_000))]);
    dir.fails("ulimit -f 50; vici caesar 1 -i a b", "not done yet");
    dir.fails("mv a moved; vici caesar 1 -i b", "its journal has gone or moved");
    dir.fails("mkdir a; vici caesar 1 -i a b", "its journal has gone or moved");
    finishes(&dir, "rmdir a; mv moved a; vici caesar 1 -i a b");
    assert_eq!(dir.ok("head -qc 1 a/* b/*"), "bbb");
}

#[test]
fn renamed_files_are_refused_to_another_run() {
    let dir = cut_short("vici caesar 1 -i logs");
    dir.ok("mv logs/deep logs/moved && mv logs/2 logs/4");
    for path in ["logs/moved", "logs/4"] {
        dir.fails(&format!("vici caesar 1 -i {path}"), "was cut short");
    }
    finishes(&dir, "vici caesar 1 -i logs");
    assert_eq!(dir.ok("head -qc 1 logs/1 logs/4 logs/moved/3"), "bbb");
}

#[test]
fn a_copied_folder_whose_journal_has_only_a_header_is_in_doubt() {
    let dir = cut_short("vici caesar 1 -i logs");
    dir.ok("head -n 1 logs/.vici-journal | tr -d '\\n' >cut && cat cut >logs/.vici-journal");
    dir.fails(
        "cp -R logs copy && touch -t 200001010000 copy/1 && vici caesar 1 -i copy",
        "copy/1: it has changed",
    );
    assert_eq!(dir.read("copy/1"), "b");
}

#[test]
fn a_flag_that_changes_the_result_makes_another_command() {
    let dir = cut_short("vici caesar 1 -i logs");
    for flag in ["--encoding bytes", "--raw", "--keep-times", "--exclude x", "--digits 1"] {
        dir.fails(&format!("vici caesar 1 -i logs {flag}"), "was cut short");
    }
    finishes(&dir, "vici caesar 1 -i logs --level 1 --binary");

    let files = "logs/1 logs/2 logs/deep/3";
    let dir = cut_short(&format!("vici caesar 1 -i {files}"));
    dir.fails(&format!("vici caesar 1 -i {files} --shard 1/1"), "was cut short");
}

#[test]
fn the_last_command_of_the_message_accepts_the_files_as_they_stand() {
    let dir = Scratch::with(&[("a/1", "a"), ("b/1", "a"), ("b/2", &"a".repeat(100_000))]);
    let said = dir.run("ulimit -f 50; vici caesar 1 -i a b").stderr;
    dir.ok(said.lines().last().unwrap());
    assert_eq!(dir.ok("vici caesar 2 -i b && head -qc 1 a/* b/*; find a b -name '.*'"), "bdc");
}

#[test]
fn the_journal_is_json_lines_as_the_manual_gives_them() {
    let dir = cut_short("vici caesar 1 -j1 -i logs");
    let lines = || -> Vec<_> { dir.read("logs/.vici-journal").lines().map(json).collect() };
    let [header, replacing, replaced, _, _, ended] = &lines()[..] else { panic!() };
    assert!(header["vici_journal"] == 3 && header["is_undo"] == false, "{header}");
    assert!(header["files"][1][0] == "2" && header["files"][1][1]["len"] == 100_000, "{header}");
    assert_eq!(replacing["replacing"]["old"], header["files"][0][1]);
    assert!(replaced["replaced"] == "1" && ended["ended"] == 4);
    let request = &header["role"]["request"];
    assert!(request["places"] == 1 && request["decode"] == false, "{request}");

    dir.fails("ulimit -f 50; vici caesar 1 -i logs", "it had done 2 of 3 files");
    let [header, _] = &lines()[..] else { panic!() };
    assert_eq!(header["results"][0][1], replacing["replacing"]["new"]);
}

#[test]
fn a_journal_that_is_named_itself_is_not_shifted() {
    let dir = cut_short("vici caesar 1 -i logs");
    dir.run("vici caesar 1 -i logs/.vici-journal; find logs -type f -exec vici caesar 1 -i {} ';'");
    finishes(&dir, "vici caesar 1 -i logs");
    assert_eq!(starts(&dir), "bbb");
}

#[test]
fn a_run_is_finished_though_the_files_beside_its_journal_have_gone() {
    let dir = Scratch::with(&[("a/x", "a"), ("b/y", "a"), ("b/z", &"a".repeat(100_000))]);
    dir.fails("ulimit -f 50; vici caesar 1 -i a/x b/y b/z", "not done yet");
    finishes(&dir, "rm a/x; vici caesar 1 -i a/x b/y b/z");
    assert_eq!(dir.ok("head -qc 1 b/*; find a b -name '.*'"), "bb");
}

#[test]
fn an_abandoned_temporary_file_is_cleared_whatever_became_of_its_target() {
    let dir = Scratch::with(&[("f", "a"), (".vici-0123456789abcdef.tmp", "a")]);
    assert_eq!(dir.ok("vici caesar 1 -i . && ls -A"), "f\n");
}

#[test]
fn what_can_be_seen_at_the_start_stops_a_run_before_it_replaces_anything() {
    for (setup, paths, said) in [
        (":", "d typo", "typo: cannot read"),
        ("mkfifo fifo", "d fifo", "only a regular file"),
        ("printf 'a\\0' >binary", "d binary", "binary: not text"),
        ("printf a >d/z.gz", "d", "d/z.gz: cannot read"),
        ("printf '\\x83\\x65\\x83\\x58\\x83\\x67\\x82\\xc5\\x82\\xb7' >d/z", "d", "shift-jis"),
    ] {
        let dir = Scratch::with(&[("d/1", "a")]);
        let ran = dir.run(&format!("{setup}; vici caesar 1 -j1 -i {paths}"));
        assert!(ran.code == Some(2) && ran.stderr.contains(said), "{ran:?}");
        assert!(ran.stderr.ends_with("so there is nothing to undo\n"), "{ran:?}");
        assert_eq!(dir.ok("cat d/1; find . -name '.v*'"), "a");
    }
}

#[test]
fn a_damaged_archive_keeps_the_journal_until_it_is_mended_or_removed() {
    for (remedy, texts) in [
        ("gzip <whole >d/2.gz", "bb"),
        ("gzip <whole >new; mv new d/2.gz", "bb"),
        ("rm d/2.gz", "b"),
    ] {
        let dir = Scratch::with(&[("d/1", "a"), ("whole", "a")]);
        dir.ok("seq 9999 | gzip >long; head -c 999 long >d/2.gz");
        for _ in 0..2 {
            dir.fails("vici caesar 1 -i d", "some files are not done yet");
        }
        finishes(&dir, &format!("{remedy}; vici caesar 1 -i d"));
        assert_eq!(dir.ok("vici caesar 0 d; find d -name '.*'"), texts);
    }
}

#[test]
fn a_journal_from_a_later_release_is_not_guessed_at() {
    let dir = Scratch::with(&[("f", "a"), (".vici-journal", r#"{"vici_journal":4}"#)]);
    dir.fails("vici caesar 1 -i f", "from a later vici");
}

#[test]
fn runs_that_race_lose_no_update() {
    let dir = Scratch::new();
    for second in ["-i f", "f -o f"] {
        for _ in 0..40 {
            let race = format!(
                "printf aaaa >f; vici caesar 1 -i f & vici caesar 2 {second}; two=$?; wait $!; echo $? $two $(cat f) $(ls -A)"
            );
            let said = dir.run(&race).stdout;
            assert!(
                ["0 0 dddd f\n", "0 2 bbbb f\n", "2 0 cccc f\n"].contains(&said.as_str()),
                "{said}"
            );
        }
    }
}

#[test]
fn runs_on_different_files_of_one_folder_go_side_by_side() {
    let dir = Scratch::new();
    (0..60).for_each(|number| dir.write(number.to_string(), "a"));
    dir.ok("ls | xargs -P 8 -n 2 vici caesar 1 -i");
    assert_eq!((dir.ok("cat *"), dir.names().len()), ("b".repeat(60), 60));
}

#[test]
fn files_that_are_only_named_like_vicis_own_are_taken() {
    let dir = Scratch::with(&[(".vici-notes", "a"), (".vici-backup", "a"), (".vici-journal", "a")]);
    assert_eq!(dir.ok("vici caesar 1 -i . && cat .vici-*"), "bbb");
}

#[test]
fn a_dry_run_lists_and_changes_nothing() {
    let dir = Scratch::with(&[("d/a", "a"), ("d/s/b", "a")]);
    assert_eq!(dir.ok("vici caesar 1 d --out-dir out --dry-run"), "d/a\tout/a\nd/s/b\tout/s/b\n");
    assert_eq!(dir.ok("vici caesar 1 d/a -o out --dry-run"), "d/a\tout\n");
    assert_eq!(dir.fails("vici caesar 1 d/a gone -i --dry-run", "gone: cannot read"), "d/a\td/a\n");
    assert_eq!(dir.ok("find . | sort; cat d/a"), ".\n./d\n./d/a\n./d/s\n./d/s/b\na");

    let dir = cut_short("vici caesar 1 -i logs");
    assert_eq!(dir.run("vici caesar 1 -i logs --dry-run").stdout, "logs/2\tlogs/2\n");
    dir.fails("vici caesar 2 -i logs --dry-run", "was cut short");
}
