//! Each kind of output, and what a failed run leaves of it.

use std::fs;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;

use crate::support::{Scratch, TIE};

#[test]
fn an_error_leaves_the_old_file_and_nothing_else() {
    let dir = Scratch::with(&[("out", "old"), ("bad", &format!("{TIE}x\n"))]);
    dir.fails("vici conquest bad -o out", "line 6");
    dir.fails("vici conquest bad -o new", "line 6");
    dir.fails("vici caesar 1 bad missing -o out", "missing: cannot read");
    assert_eq!(
        (dir.read("out").as_str(), dir.names()),
        ("old", ["bad", "out"].map(String::from).into())
    );
}

#[test]
fn a_limit_on_file_size_leaves_the_old_file_and_nothing_else() {
    let dir = Scratch::with(&[("out/text", "old")]);
    dir.ok("vici gen text --size 20M -o text && cp text copy");
    for how in ["-j1 -o out/text", "-j4 -o out/text", "--out-dir out", "--in-place", "-o text"] {
        dir.fails(&format!("ulimit -f 1000; vici caesar 1 text {how}"), "text: cannot write");
        assert_eq!(
            dir.ok("cmp text copy && cat out/text && ls -A . out"),
            "old.:\ncopy\nout\ntext\n\nout:\ntext\n"
        );
    }
}

#[test]
fn a_signal_leaves_the_old_file() {
    for (name, number) in [("INT", 2), ("TERM", 15), ("HUP", 1), ("KILL", 9)] {
        let dir = Scratch::with(&[("out", "old")]);
        let mut vici = dir.start("vici caesar 1 -o out");
        // More than a pipe holds, so vici is writing by the time this returns.
        vici.send(vec![b'a'; 4 << 20]);
        vici.signal(name);
        drop(vici.0.stdin.take().filter(|_| name == "KILL"));
        assert_eq!(vici.exit().0.signal(), Some(number));
        assert_eq!(dir.read("out"), "old");
        assert!(name == "KILL" || dir.names() == ["out"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_that_also_ends_the_pipe_leaves_the_old_file() {
    use rustix::process::{Pid, Signal, kill_process};

    let dir = Scratch::with(&[("out", "old"), ("first", "a")]);
    for inputs in ["", "first -"].repeat(40) {
        let mut vici = dir.start(&format!("vici caesar 1 {inputs} -o out"));
        vici.send(vec![b'a'; 2 << 20]);
        kill_process(Pid::from_child(&vici.0), Signal::INT).unwrap();
        drop(vici.0.stdin.take());
        assert_eq!(vici.exit().0.signal(), Some(2));
        assert!(dir.read("out") == "old");
    }
}

#[test]
fn in_place_keeps_mode_and_owner_and_follows_links() {
    let dir = Scratch::with(&[("real/file", "abc")]);
    let file = dir.path("real/file");
    // Only root can give a file away. Anyone else tests with their own.
    let _ = std::os::unix::fs::chown(&file, Some(1234), Some(5678));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    let identity =
        || fs::metadata(&file).map(|file| (file.mode(), file.uid(), file.gid())).unwrap();
    let before = identity();
    dir.ok("ln -s real/file link && vici caesar 1 -i link real/file real && vici caesar 1 link -o link");
    assert_eq!((dir.read("real/file").as_str(), identity()), ("cde", before));
    assert!(dir.path("link").is_symlink());
}

#[test]
fn in_place_warns_of_a_hard_link_and_refuses_what_is_no_file() {
    let dir = Scratch::with(&[("file", "abc")]);
    let ran = dir.run("ln file twin && vici caesar 1 -i file");
    assert!(
        ran.code == Some(0) && ran.stderr.contains("file: warning: this splits a hard link"),
        "{ran:?}"
    );
    assert_eq!([dir.read("file"), dir.read("twin")], ["bcd", "abc"]);
    dir.fails("mkfifo fifo && vici caesar 1 -i fifo", "only a regular file");
    dir.fails("vici caesar 1 -i", "not standard input");
}

#[test]
fn a_file_that_changes_meanwhile_is_not_replaced() {
    // After the second change, only the inode differs.
    for (change, left) in
        [("echo more >>log", "abcmore\n"), ("touch -r log other && mv other log", "xyz")]
    {
        let dir = Scratch::with(&[("log", "abc"), ("other", "xyz")]);
        let mut vici = dir.start("vici caesar 1 log - -o log");
        vici.send(vec![b'a'; 4 << 20]);
        dir.ok(change);
        drop(vici.0.stdin.take());
        let (status, stderr) = vici.exit();
        assert!(
            status.code() == Some(2) && stderr.contains("changed the file meanwhile"),
            "{change}: {stderr}"
        );
        assert_eq!(dir.read("log"), left);
    }
}

#[test]
fn output_may_name_a_large_input() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 3M -o text && vici caesar 2 text >expected");
    dir.ok("vici caesar 1 text -o ./text && vici caesar 1 -o text <text && cmp text expected");
}

#[test]
fn out_dir_mirrors_the_tree_and_refuses_collisions() {
    let dir = Scratch::with(&[("a/x", "a"), ("a/deep/y", "b"), ("b/x", "c"), ("z", "d")]);
    assert_eq!(dir.ok("vici caesar 1 a/ z --out-dir out && cat out/x out/deep/y out/z"), "bce");
    dir.fails("vici caesar 1 a b --out-dir new", "a/x and b/x would both be written to new/x");
    dir.fails("vici caesar 1 a/deep/y a/x b/x --out-dir b", "would replace another input");
    dir.fails("vici caesar 1 a/x b/x --out-dir new/../b", "would replace another input");
    dir.fails("mkdir -p m/deep && ln -s deep/y m/x && mkdir n && cp z n/x && mkdir n/deep && cp z n/deep/y && vici caesar 1 n --out-dir m", "would both be written");
    assert!(!dir.path("new").exists() && !dir.path("b/y").exists());
}

#[test]
fn a_device_or_fifo_is_written_through() {
    let dir = Scratch::with(&[("in", "abc")]);
    assert_eq!(dir.ok("mkfifo fifo; vici caesar 1 in -o fifo & cat fifo; wait $!"), "bcd");
    assert!(fs::metadata(dir.path("fifo")).unwrap().file_type().is_fifo());
    assert_eq!(
        dir.ok("echo first >log && vici caesar 1 in -o /dev/fd/3 3>>log && cat log"),
        "first\nbcd"
    );
}

#[test]
fn redirected_stdout_is_written_from_its_offset() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 3M -o text && (echo a; cat text; echo b) >expected");
    dir.ok("{ echo a; vici caesar 0 text; echo b; } >out && cmp out expected");
    dir.ok("echo a >out && vici caesar 0 text >>out && echo b >>out && cmp out expected");
}

#[test]
fn appending_to_the_input_is_refused() {
    let dir = Scratch::with(&[("f", "abc")]);
    dir.fails("vici caesar 1 f >>f", "f: the input file is also the output");
    dir.fails("vici caesar 1 <f >>f", "also the output");
    dir.fails("vici caesar 1 f -o /dev/stdout >>f", "also the output");
    dir.fails("vici caesar 1 . >>f", "also the output");
    assert_eq!(dir.read("f"), "abc");
}

#[test]
fn non_blocking_streams_are_waited_for() {
    let dir = Scratch::new();
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    let stdin = OwnedFd::from(theirs.try_clone().unwrap());
    let stdout = OwnedFd::from(theirs);
    let mut vici = dir
        .command("vici gen text --size 5M -o text && vici caesar 0 text -")
        .stdin(stdin)
        .stdout(stdout)
        .spawn()
        .unwrap();
    let mut text = vec![0; 5_000_000];
    text.chunks_mut(1000).for_each(|piece| ours.read_exact(piece).unwrap());
    std::io::Write::write_all(&mut ours, b"late").unwrap();
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(std::io::read_to_string(ours).unwrap(), "late");
    assert!(vici.wait().unwrap().success() && text == dir.read("text").as_bytes());
}

#[test]
fn a_closed_pipe_ends_the_run_silently() {
    let dir = Scratch::new();
    dir.ok("vici gen conquest --shape tiny --size 20M -o in");
    for command in [
        "caesar 1 in",
        "conquest in",
        "conquest in in --json",
        "conquest in --explain",
        "gen text --size 1T",
    ] {
        assert_eq!(dir.ok(&format!("vici {command} | head -c 1")).len(), 1);
    }
}

#[test]
fn a_closed_pipe_does_not_hide_a_bad_case() {
    let dir = Scratch::new();
    dir.ok("(echo bad; vici gen conquest --shape tiny --size 20M) >in");
    assert_eq!(dir.fails("vici conquest in --keep-going | head -n 1", "line 1"), "ERROR\n");
}

#[test]
fn a_wrong_count_keeps_the_old_output_even_with_keep_going() {
    let dir = Scratch::with(&[("out", "old"), ("in", &format!("3\n{TIE}"))]);
    dir.fails("vici conquest in --keep-going -o out", "expected 3 cases");
    assert_eq!(dir.read("out"), "old");
}

#[test]
fn a_mirror_is_as_private_as_its_input() {
    let dir = Scratch::with(&[("in", "a")]);
    dir.ok("umask 022; chmod 440 in && vici caesar 1 in --out-dir out");
    assert_eq!(fs::metadata(dir.path("out/in")).unwrap().mode() & 0o777, 0o640);
}

#[test]
fn a_failed_run_does_not_round_off_a_compressed_stream() {
    let dir = Scratch::with(&[("bad", &format!("{TIE}x\n"))]);
    dir.run("mkfifo fifo.gz; vici conquest bad -o fifo.gz & cat fifo.gz >copy.gz; wait");
    dir.fails("vici caesar 0 copy.gz", "cannot read");
}

#[test]
fn a_removed_working_folder_is_an_error_like_any_other() {
    for how in ["--in-place", "--out-dir out"] {
        let script = format!("mkdir gone && cd gone && rmdir ../gone && vici caesar 1 f {how}");
        Scratch::new().fails(&script, "f: cannot read");
    }
}
