//! Each kind of input: files, folders, pipes and devices.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

use crate::support::{DEFEAT, Scratch, TIE, VICTORY};

#[test]
fn empty_files_fifos_and_devices() {
    let dir = Scratch::with(&[("empty", "")]);
    assert_eq!(
        dir.ok("vici caesar 1 empty /dev/null && vici conquest empty && vici caesar --cases empty"),
        ""
    );
    assert_eq!(dir.ok("mkfifo fifo; printf ab >fifo & vici caesar 1 fifo <(printf yz)"), "bcza");
    assert_eq!(
        dir.ok("vici caesar 1 --binary /dev/zero | head -c 3000000 | wc -c").trim(),
        "3000000"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn files_whose_size_is_made_up() {
    // The first reads as 0 bytes long and the second as 4096, and neither can be mapped.
    for file in ["/proc/version", "/sys/devices/system/cpu/online"] {
        Scratch::new()
            .ok(&format!("vici caesar 13 {file} | cmp - <(tr a-zA-Z n-za-mN-ZA-M <{file})"));
    }
}

#[test]
fn redirected_stdin_is_read_from_its_offset_and_consumed() {
    let dir = Scratch::new();
    for size in [10, 3_000_000] {
        dir.ok(&format!("vici gen text --size {size} -o body && (echo title; cat body) >file"));
        dir.ok("{ read -r title; vici caesar 0; cat; } <file | cmp - body");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn names_need_not_be_utf8_and_are_escaped() {
    let dir = Scratch::new();
    dir.write(OsStr::from_bytes(b"set/\xff\t\x1b.in"), TIE);
    assert_eq!(dir.ok("vici conquest set"), "set/\\xff\\t\\u{1b}.in\tTIE\n");
    dir.ok("vici caesar 0 set --out-dir copy && cmp set/* copy/*");
    dir.fails("vici conquest $'no\\e'", "no\\u{1b}: cannot read");
}

#[test]
fn a_live_stream_is_answered_as_it_comes() {
    let dir = Scratch::new();
    let mut caesar = dir.start("vici caesar 1");
    let mut conquest = dir.start("vici conquest");
    // Enough rounds for the threads to start on the way.
    for _ in 0..50 {
        caesar.send("a");
        assert_eq!(caesar.receive(1), b"b");
        caesar.send([b'a'; 30_000]);
        assert_eq!(caesar.receive(30_000), [b'b'; 30_000]);
        conquest.send(TIE.repeat(1000) + "1 1\nA 1\n");
        assert_eq!(conquest.receive(4000), b"TIE\n".repeat(1000));
        conquest.send("A 1\n");
        assert_eq!(conquest.receive(8), b"VICTORY\n");
    }
    conquest.send("oops\n");
    assert_eq!(conquest.exit().0.code(), Some(2), "an error does not wait for the stream to end");
}

#[test]
fn a_file_truncated_while_mapped_is_named() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 30M -o shrinks");
    // The full pipe holds vici near the start of the file.
    let mut vici = dir.start("vici caesar 1 shrinks");
    vici.receive(1);
    File::create(dir.path("shrinks")).unwrap();
    vici.0.stdout.take().unwrap().read_to_end(&mut Vec::new()).unwrap();
    let (status, stderr) = vici.exit();
    assert_eq!((status.code(), stderr.lines().count()), (Some(2), 1), "{stderr}");
    assert!(stderr.starts_with("vici: shrinks: the file was truncated"), "{stderr}");
}

#[test]
fn compressed_files_are_read_through_every_member() {
    let dir = Scratch::with(&[("a", DEFEAT), ("b", TIE)]);
    dir.ok("gzip <a >by-gzip.gz && vici caesar 0 a -o a.gz && gzip -dc a.gz | cmp - a");
    assert_eq!(dir.ok("vici conquest by-gzip.gz"), "DEFEAT\n");
    for end in ["gz", "zst"] {
        dir.ok(&format!(
            "vici caesar 0 a -o a.{end} && vici caesar 0 b -o b.{end} && ! cmp -s a a.{end}"
        ));
        assert_eq!(
            dir.ok(&format!("cat a.{end} b.{end} >ab.{end} && vici conquest ab.{end}")),
            "DEFEAT\nTIE\n"
        );

        let whole = std::fs::read(dir.path(format!("ab.{end}"))).unwrap();
        let mut flipped = whole.clone();
        flipped[20] ^= 1;
        for damaged in [
            &whole[..whole.len() - 3],
            &flipped,
            &[&whole[..], b"junk after the last member"].concat(),
            b"plain",
            b"",
        ] {
            dir.write(format!("bad.{end}"), damaged);
            dir.fails(
                &format!("vici caesar 1 bad.{end} -o out"),
                &format!("bad.{end}: cannot read"),
            );
            assert!(!dir.path("out").exists());
        }
    }
}

#[test]
fn compressed_output_does_not_depend_on_the_chunks() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 2M -o text");
    for end in ["gz", "zst"] {
        dir.ok(&format!("vici caesar 1 text -o a.{end} && dd if=text bs=777 2>/dev/null | vici caesar 1 -o b.{end}"));
        dir.ok(&format!("cmp a.{end} b.{end} && vici caesar -1 a.{end} | cmp - text"));
    }
}

#[test]
fn folders_go_in_natural_order_and_a_bad_file_stops_no_other() {
    let files = [
        ("s/10.in", TIE),
        ("s/2.in", DEFEAT),
        ("s/3.in", "x"),
        ("s/2.out", "x"),
        ("s/._2.in", "x"),
        ("s/9/1.in", VICTORY),
    ];
    let dir = Scratch::with(&files);
    let ran = dir.run("vici conquest s missing s/2.in");
    assert_eq!(ran.stdout, "s/2.in\tDEFEAT\ns/9/1.in\tVICTORY\ns/10.in\tTIE\ns/2.in\tDEFEAT\n");
    assert_eq!((ran.code, ran.stderr.lines().count()), (Some(2), 2), "{ran:?}");
    dir.fails("mkdir none && vici conquest none", "none: this folder has no .in files");
}

#[test]
fn a_folder_gives_its_hidden_and_linked_files_and_nothing_that_is_no_file() {
    let dir = Scratch::with(&[("d/.hidden", "a"), ("other/f", "b")]);
    dir.ok("ln -s ../other/f d/file && ln -s ../other d/folder && mkfifo d/fifo");
    assert_eq!(dir.ok("vici caesar 1 d"), "bc");
}

#[test]
fn many_small_files_and_a_large_one_keep_their_order() {
    let dir = Scratch::new();
    let copies = |number| if number % 250 == 100 { 20_000 } else { 1 };
    let mut expected = String::new();
    for number in 0..600 {
        let (case, verdict) = [(TIE, "TIE"), (DEFEAT, "DEFEAT"), (VICTORY, "VICTORY")][number % 3];
        dir.write(format!("s/{number}.in"), case.repeat(copies(number)));
        expected += &format!("s/{number}.in\t{verdict}\n").repeat(copies(number));
    }
    assert!(dir.ok("vici conquest s -j4") == expected);
}
