//! Folders that other programs write to, and what a dry run says of them.

#[cfg(target_os = "linux")]
use super::in_place::{cut_short, starts};
use crate::support::Scratch;

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_is_open_for_writing_is_left_alone() {
    let said = "d/log: cannot write: a program has the file open for writing";
    for how in ["-i d", "d --out-dir d", "d/log -o d/log", "-i d --dry-run"] {
        let dir = Scratch::with(&[("d/log", "a")]);
        dir.fails(
            &format!("{{ vici caesar 1 {how} 3>&- || ! printf x >&3 || exit 2; }} 3>>d/log"),
            said,
        );
        assert_eq!(dir.ok("cat d/log; ls -A d"), "axlog\n");
    }
    let dir = Scratch::with(&[("d/log", "a"), ("d/read", "a")]);
    dir.fails("exec 3>>d/log 4<d/read; vici caesar 1 -i d", "some files are not done yet");
    assert_eq!(dir.ok("cat d/*"), "ab");
}

#[test]
#[cfg(target_os = "linux")]
fn a_writer_that_comes_during_the_run_is_seen_too() {
    let dir = Scratch::with(&[("log", "abc")]);
    let mut vici = dir.start("vici caesar 1 log - -o log");
    // More than a pipe holds, so vici is writing by the time this returns.
    vici.send(vec![b'a'; 4 << 20]);
    let _writer = std::fs::File::options().append(true).open(dir.path("log")).unwrap();
    drop(vici.0.stdin.take());
    let (status, stderr) = vici.exit();
    assert!(status.code() == Some(2) && stderr.contains("open for writing"), "{stderr}");
    assert_eq!((dir.read("log").as_str(), dir.names().len()), ("abc", 1));
}

#[test]
#[cfg(target_os = "linux")]
fn after_a_busy_file_the_same_command_does_the_rest_and_the_opposite_one_undoes() {
    for (change, busy) in [(":", "a"), ("printf a >>d/2", "aa"), ("sed -i s/a/aa/ d/2", "aa")] {
        for (flag, expected) in
            [("", format!("b{}", busy.replace('a', "b"))), ("-d", format!("a{busy}"))]
        {
            let dir = Scratch::with(&[("d/1", "a"), ("d/2", "a")]);
            for _ in 0..2 {
                dir.fails("vici caesar 1 -i d 3>>d/2", "some files are not done yet");
            }
            let ran =
                dir.run(&format!("{change}; vici caesar {flag} 1 -i d && cat d/* && ls -A d"));
            assert_eq!(ran.stdout, expected + "1\n2\n", "{change}: {ran:?}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_undo_that_meets_a_busy_file_can_be_repeated() {
    let dir = cut_short("vici caesar 1 -i logs");
    dir.fails("vici caesar -d 1 -i logs 3>>logs/deep/3", "This finishes the undo");
    assert_eq!(dir.run("vici caesar -d 1 -i logs").code, Some(0));
    assert_eq!(starts(&dir), "aaa");
}

#[test]
fn a_dry_run_says_all_that_the_run_does() {
    let dir = Scratch::with(&[("d/binary", "a\0"), ("d/twin", "a"), ("elsewhere", "a")]);
    dir.ok("ln d/twin twin && ln -s ../elsewhere d/link");
    let rehearsed = dir.run("vici caesar 1 -i d --dry-run");
    for said in ["not text", "hard link", "leads out"] {
        assert!(rehearsed.stderr.contains(said), "{said}: {rehearsed:?}");
    }
    assert_eq!((rehearsed.code, rehearsed.stdout.as_str()), (Some(0), "d/twin\td/twin\n"));
    let sorted = |flag| dir.ok(&format!("vici caesar 1 -i d {flag} 2>&1 >/dev/null | sort"));
    assert_eq!(sorted("--dry-run"), sorted(""));
    assert_eq!(dir.ok("cat d/twin twin"), "ba");
}

#[test]
fn a_dry_run_reads_no_pipe() {
    let script = "mkfifo fifo; echo kept | { vici caesar 1 fifo - --dry-run | cut -f1; cat; }";
    assert_eq!(Scratch::new().ok(script), "fifo\nstandard input\nkept\n");
}
