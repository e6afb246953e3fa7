//! A kill or an error at each step of writing and replacing files.

#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Output;
use std::time::UNIX_EPOCH;
use std::{fs, mem};

use vici::workload::Random;

use super::attributes::linux::{ACL, acl, get, set};
use super::supervisor::{Fault, closed_by, file_of, is_call, run_with, supervise};
use crate::support::{Scratch, skip};

const RUN: &str = "caesar 1 -j1 -i a b";
const UNDO: &str = "caesar -d 1 -j1 -i a b";
const KILL: Fault = Fault::Signal(libc::SIGKILL);

type Files = BTreeMap<String, String>;

fn files(dir: &Scratch) -> Files {
    let all = walkdir::WalkDir::new(dir.path("")).min_depth(1).into_iter().map(Result::unwrap);
    let name = |path: &Path| path.strip_prefix(dir.path("")).unwrap().display().to_string();
    all.map(|file| (name(file.path()), fs::read_to_string(file.path()).unwrap_or_default()))
        .collect()
}

/// Two folders, so that the second gets a marker.
fn folders() -> Scratch {
    Scratch::with(&[("a/1", "aaa"), ("a/deep/2", "aa"), ("b/3", "a")])
}

/// Every file is its old self or its new one, and the same command ends with the new ones alone.
#[track_caller]
fn assert_recovers(dir: &Scratch, args: &str, ended: &Output, [old, new]: [&Files; 2], what: &str) {
    let now = files(dir);
    for name in new.keys() {
        assert!([old.get(name), new.get(name)].contains(&now.get(name)), "{what}: {now:?}");
    }
    if !ended.status.success() {
        let again = dir.run(&format!("vici {args}"));
        assert_eq!(again.code, Some(0), "{what}: {ended:?} {again:?}");
    }
    assert_eq!(&files(dir), new, "{what}: {ended:?}");
}

fn at_every_step(start: impl Fn() -> Scratch, args: &str, faults: &[Fault]) {
    let clean = start();
    let old = files(&clean);
    assert_eq!(clean.run(&format!("vici {args}")).code, Some(0));
    let new = files(&clean);
    assert_ne!(old, new);
    for &fault in faults {
        let mut failures = 0;
        for step in 0.. {
            let dir = start();
            let Some(ended) = run_with(&dir, args, fault, step) else { break };
            assert_ne!(ended.status.code(), Some(101), "{fault:?} at {step}: {ended:?}");
            failures += usize::from(!ended.status.success());
            assert_recovers(&dir, args, &ended, [&old, &new], &format!("{fault:?} at {step}"));
        }
        assert!(failures > 5, "{fault:?} ended only {failures} runs");
    }
}

#[test]
fn a_kill_at_any_step_leaves_each_file_to_be_shifted_once() {
    at_every_step(folders, RUN, &[KILL]);
}

#[test]
fn an_error_at_any_step_leaves_each_file_to_be_shifted_once() {
    at_every_step(folders, RUN, &[Fault::Error(libc::ENOSPC)]);
}

/// The folders of a run that was killed as soon as it had done the file `name`.
fn killed_after(name: &str) -> Scratch {
    let dir = folders();
    supervise(&dir, RUN, |_| dir.read(name).starts_with('b').then_some(KILL));
    dir
}

#[test]
fn a_fault_at_any_step_of_the_finishing_run_does_too() {
    at_every_step(|| killed_after("a/1"), RUN, &[KILL, Fault::Error(libc::EIO)]);
}

#[test]
fn a_fault_at_any_step_of_an_undo_leaves_each_file_to_be_restored_once() {
    let dir = killed_after("a/deep/2");
    assert_eq!(dir.run(&format!("vici {UNDO}")).code, Some(0));
    assert_eq!(files(&dir), files(&folders()));
    at_every_step(|| killed_after("a/deep/2"), UNDO, &[KILL, Fault::Error(libc::EIO)]);
}

#[test]
fn a_run_that_is_killed_at_any_step_can_be_undone() {
    let old = files(&folders());
    for step in 0.. {
        let dir = folders();
        let Some(ended) = run_with(&dir, RUN, KILL, step) else { break };
        // Before there is a journal, there is nothing to undo.
        if files(&dir) != old {
            let undone = dir.run(&format!("vici {UNDO}"));
            assert_eq!(undone.code, Some(0), "{step}: {ended:?} {undone:?}");
        }
        assert_eq!(files(&dir), old, "{step}");
    }
}

#[test]
fn an_undo_of_named_files_removes_what_a_kill_has_left() {
    let args = "1 -j1 -i a/1 b/3";
    let dir = folders();
    let is_temporary = |name: &String| name.starts_with("b/") && name.ends_with(".tmp");
    supervise(&dir, &format!("caesar {args}"), |_| {
        files(&dir).keys().any(is_temporary).then_some(KILL)
    });
    assert!(files(&dir).keys().any(is_temporary));
    assert_eq!(dir.run(&format!("vici caesar -d {args}")).code, Some(0));
    assert_eq!(files(&dir), files(&folders()));
}

#[test]
fn of_two_runs_that_overlap_one_is_refused_even_if_the_other_has_ended() {
    let mut once = files(&folders());
    once.values_mut().for_each(|text| *text = text.replace('a', "b"));
    let mut refusals = [0, 0];
    for at in 0.. {
        let dir = folders();
        // The first run waits at one of its steps, once it has read a file, for all of the second.
        let mut steps = None;
        let mut second = None;
        let first = supervise(&dir, RUN, |step| {
            let is_input = || fs::read_link(file_of(step)).is_ok_and(|file| file.ends_with("a/1"));
            steps = steps.map(|steps| steps + 1).or_else(|| is_input().then_some(0));
            if steps == Some(at) {
                second = dir.run(&format!("vici {RUN}")).code;
            }
            None
        });
        match (first.status.code(), second) {
            (_, None) => break,
            (Some(2), Some(0)) => refusals[0] += 1,
            (Some(0), Some(2)) => refusals[1] += 1,
            codes => panic!("{at}: {codes:?} {first:?}"),
        }
        assert_eq!(files(&dir), once, "{at}");
    }
    assert!(refusals.iter().all(|&count| count > 10), "{refusals:?}");
}

#[test]
fn a_run_on_files_that_another_is_at_work_on_is_refused() {
    let dir = folders();
    let mut has_tried = false;
    let ended = supervise(&dir, RUN, |_| {
        if dir.read("a/1") == "bbb" && !mem::replace(&mut has_tried, true) {
            for same in [RUN, UNDO, &format!("{RUN} --dry-run")] {
                dir.fails(&format!("vici {same}"), "another in-place run is at work");
            }
            dir.fails("vici caesar 2 -i b", "another in-place run is at work");
        }
        None
    });
    assert!(has_tried && ended.status.success() && dir.read("b/3") == "b");
}

#[test]
fn nothing_follows_the_removal_of_the_journal_and_no_signal_but_a_kill_ends_it() {
    let dir = folders();
    let mut late_steps = 0;
    let mut is_sent = false;
    let ended = supervise(&dir, &format!("{RUN} --stats"), |_| {
        let is_done = dir.read("b/3") == "b" && !dir.path("b/.vici-journal").exists();
        late_steps += usize::from(is_done && !dir.path("a/.vici-journal").exists());
        // The signal makes the step start again, so it is sent once.
        (is_done && !mem::replace(&mut is_sent, true)).then_some(Fault::Signal(libc::SIGTERM))
    });
    assert!(ended.status.success() && late_steps == 0, "{late_steps}: {ended:?}");
}

#[test]
fn a_file_is_synced_before_it_replaces_an_input_and_so_is_a_journal_of_several() {
    for (args, expected) in [
        ("-i f", &["b"][..]),
        ("f -o f", &["b"]),
        ("-j1 -i f g", &["{", "b", "y"]),
        ("g -o f", &[]),
    ] {
        let dir = Scratch::with(&[("f", "a"), ("g", "x")]);
        let mut synced = Vec::new();
        supervise(&dir, &format!("caesar 1 {args}"), |step| {
            let file = file_of(step);
            // A file that has no link has replaced nothing yet.
            if is_call(step, libc::SYS_fsync) && fs::metadata(&file).unwrap().nlink() == 0 {
                synced.push(fs::read_to_string(file).unwrap()[..1].to_owned());
            }
            None
        });
        assert_eq!(synced, expected, "{args}");
    }
}

#[test]
fn no_error_at_any_step_costs_a_file_its_attributes_or_its_time() {
    for args in ["caesar 1 -i f --keep-times", "caesar 1 in -o f --keep-times"] {
        for step in 0.. {
            let dir = Scratch::with(&[("f", "a"), ("in", "a")]);
            let file = dir.path("f");
            for name in ["f", "in"] {
                fs::File::open(dir.path(name)).unwrap().set_modified(UNIX_EPOCH).unwrap();
            }
            set(&file, "user.origin", b"here");
            set(&file, ACL, &acl());
            let Some(ended) = run_with(&dir, args, Fault::Error(libc::EIO), step) else { break };
            let time = fs::metadata(&file).unwrap().modified().unwrap();
            let kept = (get(&file, "user.origin"), get(&file, ACL), time);
            assert_eq!(kept, (Some(b"here".into()), Some(acl()), UNIX_EPOCH), "{step}: {ended:?}");
        }
    }
}

#[test]
fn what_the_system_refuses_to_keep_leaves_the_file_alone() {
    for (args, call, attribute, said) in [
        ("-i f", libc::SYS_fsetxattr, ACL, Some("cannot keep the ACL")),
        ("in -o f", libc::SYS_fsetxattr, ACL, Some("cannot keep the ACL")),
        ("-i f", libc::SYS_fsetxattr, "user.a", Some("cannot keep the extended attribute user.a")),
        ("in -o f", libc::SYS_fsetxattr, "user.a", None),
        ("-i f", libc::SYS_fchown, "user.a", Some("cannot keep the owner")),
        ("in -o f", libc::SYS_fchown, "user.a", None),
    ] {
        let dir = Scratch::with(&[("f", "a"), ("in", "a")]);
        // Only root can give a file away.
        if call == libc::SYS_fchown && chown(dir.path("f"), Some(1234), None).is_err() {
            continue;
        }
        set(&dir.path("f"), attribute, &acl());
        let ended = supervise(&dir, &format!("caesar 1 {args}"), |step| {
            is_call(step, call).then_some(Fault::Error(libc::EPERM))
        });
        let stderr = String::from_utf8_lossy(&ended.stderr);
        assert!(stderr.contains(said.unwrap_or_default()), "{args}: {stderr}");
        let expected = if said.is_some() { (Some(2), "a") } else { (Some(0), "b") };
        assert_eq!((ended.status.code(), dir.read("f").as_str()), expected, "{args}");
    }
}

#[test]
fn other_outputs_survive_a_fault_at_any_step_too() {
    let start = || Scratch::with(&[("in/1", "aa"), ("in/2", "a"), ("out/1", "old")]);
    for args in ["caesar 1 -j1 in -o out/1", "caesar 1 -j1 in --out-dir out"] {
        at_every_step(start, args, &[Fault::Signal(libc::SIGKILL), Fault::Error(libc::EIO)]);
    }
}

#[test]
fn any_number_of_faults_on_any_threads_still_shift_each_file_once() {
    let faults =
        [Fault::Signal(libc::SIGKILL), Fault::Signal(libc::SIGTERM), Fault::Error(libc::ENOSPC)];
    for seed in 0..12 {
        let dir = folders();
        let mut random = Random::new(seed, 0);
        (0..12).for_each(|number| dir.write(format!("b/more/{number}"), "aaaa"));
        let expected: Files =
            files(&dir).into_iter().map(|(name, text)| (name, text.replace('a', "b"))).collect();
        let args = format!("caesar 1 -j{} -i a b", random.range(1..=3));
        // Each try may get further than the last, so that they come to an end.
        for most in (250..).step_by(10) {
            let fault = faults[random.range(0..=2) as usize];
            let step = random.range(0..=most);
            if run_with(&dir, &args, fault, step).is_none_or(|ended| ended.status.success()) {
                break;
            }
        }
        assert_eq!(files(&dir), expected, "seed {seed}");
    }
}

#[test]
fn an_error_at_close_keeps_the_old_file() {
    for args in ["caesar 1 -i f", "caesar 1 in -o f", "caesar 1 in -o new"] {
        let dir = Scratch::with(&[("f", "old"), ("in", "abc")]);
        let before = files(&dir);
        let ended = supervise(&dir, args, |step| {
            let file =
                closed_by(step).filter(|file| file.is_file()).and_then(|file| fs::read(file).ok());
            let is_result = matches!(file.as_deref(), Some(b"pme" | b"bcd"));
            is_result.then_some(Fault::Error(libc::EDQUOT))
        });
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(
            ended.status.code() == Some(2) && said.contains("cannot write: Disk quota"),
            "{said}"
        );
        assert_eq!(files(&dir), before);
    }
}

/// A text `in` that is large enough for each chunk to be written to its place, and its shift by 1.
fn large_text() -> (Scratch, String) {
    let dir = Scratch::with(&[("out", "old")]);
    let shifted = dir.ok("vici gen text --size 20M -o in && vici caesar 1 in");
    (dir, shifted)
}

fn populates(step: &libc::seccomp_notif) -> bool {
    is_call(step, libc::SYS_madvise)
}

/// Whether `step` writes some bytes of a large text, or makes room for them.
fn writes(step: &libc::seccomp_notif) -> bool {
    let is_write = is_call(step, libc::SYS_write) || is_call(step, libc::SYS_pwrite64);
    populates(step) || (is_write && step.data.args[2] > 100_000)
}

#[test]
fn a_chunk_that_cannot_be_mapped_or_written_directly_leaves_no_hole() {
    for args in ["in -o out", "in -o in"] {
        for (failing, is_whole) in [(3..4, true), (3..usize::MAX, false)] {
            let (dir, shifted) = large_text();
            let mut expected = files(&dir);
            let mut steps = 0;
            let ended = supervise(&dir, &format!("caesar 1 -j4 {args}"), |step| {
                steps += usize::from(writes(step));
                (writes(step) && failing.contains(&steps)).then_some(Fault::Error(libc::EDQUOT))
            });
            let said = String::from_utf8_lossy(&ended.stderr);
            if is_whole {
                assert!(ended.status.success() && steps > 3, "{args}: {said}");
                expected.insert(args["in -o ".len()..].into(), shifted);
            } else {
                assert!(ended.status.code() == Some(2) && said.contains("Disk quota"), "{said}");
            }
            assert!(files(&dir) == expected, "{args}");
        }
    }
}

#[test]
fn a_page_that_is_lost_while_chunks_go_to_their_places_is_an_error() {
    for (loses_input, said) in [(true, "in: the file was truncated"), (false, "out: cannot write")]
    {
        let (dir, _) = large_text();
        let mut victim = dir.path("in");
        let mut is_lost = false;
        let ended = supervise(&dir, "caesar 1 -j4 in -o out", |step| {
            if !loses_input && is_call(step, libc::SYS_ftruncate) {
                victim = file_of(step);
            }
            if !populates(step) || mem::replace(&mut is_lost, true) {
                return None;
            }
            fs::File::options().write(true).open(&victim).unwrap().set_len(0).unwrap();
            // The call succeeds, as if the loss had come just after it.
            Some(Fault::Error(0))
        });
        if !is_lost {
            return skip("chunks that go to their places", "this file system is written in order");
        }
        let stderr = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.code() == Some(2) && stderr.contains(said), "{ended:?}");
        assert_eq!(dir.read("out"), "old");
    }
}

#[test]
fn a_run_that_fails_keeps_no_space_past_the_end_of_stdout_and_never_truncates_it() {
    for fault in [Fault::Error(libc::EIO), Fault::Signal(libc::SIGTERM)] {
        let (dir, shifted) = large_text();
        let mut steps = 0;
        let ended = supervise(&dir, "caesar 1 -j1 in >out", |step| {
            // Another program may be writing to the same descriptor.
            assert!(!is_call(step, libc::SYS_ftruncate));
            steps += usize::from(writes(step));
            (writes(step) && steps == 3).then_some(fault)
        });
        assert!(ended.status.code() == Some(2) || ended.status.signal() == Some(libc::SIGTERM));
        let out = fs::metadata(dir.path("out")).unwrap();
        assert!(out.len() > 0 && shifted.starts_with(&dir.read("out")));
        assert!(out.blocks() * 512 < out.len() + 100_000, "{fault:?}: {out:?}");
    }
}
