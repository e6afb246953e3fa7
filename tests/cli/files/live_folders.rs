//! Folders that other programs write to, or that lead elsewhere, and what a dry run says of them.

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
    dir.fails("exec 3>>d/log 4<d/read; vici caesar 1 -i d", "name only them");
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
fn a_link_out_of_the_folder_is_followed_with_a_warning_that_names_its_target() {
    let dir = Scratch::with(&[("d/own", "a"), ("other/f", "a")]);
    dir.ok("ln -s ../other/f d/out && ln -s own d/within");
    let ran = dir.run("vici caesar 1 -i d");
    let target = dir.path("other/f").canonicalize().unwrap();
    assert_eq!((ran.code, ran.stderr.lines().count()), (Some(0), 1), "{ran:?}");
    assert!(ran.stderr.starts_with("vici: d/out: warning: this link leads out"), "{ran:?}");
    assert!(ran.stderr.trim_end().ends_with(target.to_str().unwrap()), "{ran:?}");
    // A file that is named, itself or by its folder, is no surprise.
    assert_eq!(dir.ok("vici caesar 1 -i d other && vici caesar 1 -i d/out && cat d/*"), "dcc");
}

#[test]
fn a_dry_run_gives_every_warning_that_the_run_does() {
    let dir = Scratch::with(&[("d/.git/HEAD", "a"), ("d/twin", "a"), ("elsewhere", "a")]);
    dir.write("d/a.zip", b"PK\x03\x04");
    dir.write("d/korean", b"\x8cc\xb9\xe6\xb0\xa2\xc7\xcf \xc7\xd1\xb1\xdb\n".repeat(50));
    dir.ok("tar cf - elsewhere | gzip >d/a.tgz && ln d/twin twin && ln -s ../elsewhere d/link");
    let rehearsed = dir.run("vici caesar 1 -i d --dry-run");
    for warning in
        ["version-control", "zip archive", "tar archive", "CP949", "hard link", "leads out"]
    {
        assert!(rehearsed.stderr.contains(warning), "{warning}: {rehearsed:?}");
    }
    assert_eq!((rehearsed.code, dir.read("elsewhere").as_str()), (Some(0), "a"));
    assert_eq!(rehearsed.stderr, dir.run("vici caesar 1 -i d").stderr);
}

#[test]
fn a_dry_run_reads_no_pipe() {
    let script = "mkfifo fifo; echo kept | { vici caesar 1 fifo - --dry-run | cut -f1; cat; }";
    assert_eq!(Scratch::new().ok(script), "fifo\nstandard input\nkept\n");
}
