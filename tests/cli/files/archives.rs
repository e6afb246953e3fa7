//! What a compressed file holds beside its text, and what its name promises.

use std::fs;

use vici::{Compression, Input};

use crate::support::{Scratch, has};

#[test]
fn bgzf_without_its_end_marker_is_truncated() {
    // The larger file is decoded in parallel.
    for size in ["1K", "3M"] {
        let dir = Scratch::new();
        dir.ok(&format!(
            "vici gen text --size {size} -o whole.bgz; head -c -28 whole.bgz >cut; cp cut was"
        ));
        for how in ["-i cut", "cut -j3", "< <(cat cut)"] {
            dir.fails(&format!("vici caesar 1 {how}"), "it has no end marker");
        }
        dir.ok("cmp cut was && cat whole.bgz whole.bgz | vici caesar 1 >/dev/null");
    }
}

#[test]
fn an_xz_check_of_an_unknown_kind_is_an_error() {
    let dir = Scratch::with(&[("plain", "abc")]);
    dir.ok("vici caesar 0 plain -o whole.xz");
    // Check 5 is as long as CRC64. Its number is in the header and the footer, each with a checksum.
    let mut bytes = fs::read(dir.path("whole.xz")).unwrap();
    let footer = bytes.len() - 12;
    for (covered, checksum) in [(6..8, 8), (footer + 4..footer + 10, footer)] {
        bytes[covered.end - 1] = 5;
        let mut crc = flate2::Crc::new();
        crc.update(&bytes[covered]);
        bytes[checksum..][..4].copy_from_slice(&crc.sum().to_le_bytes());
    }
    dir.write("odd.xz", bytes);
    dir.fails("vici caesar 1 -i odd.xz", "has a check of an unknown kind");
    dir.fails("cat whole.xz odd.xz | vici caesar 1", "has a check of an unknown kind");
}

#[test]
fn gzip_keeps_its_stored_name_and_time() {
    for (how, result) in [("-i f", "f"), ("f -o f", "f"), ("f --out-dir out", "out/f")] {
        let dir = Scratch::with(&[("report.csv", "abc")]);
        dir.ok("touch -t 200001010000 then report.csv; gzip report.csv; mv report.csv.gz f");
        dir.ok(&format!("vici caesar 1 {how} && mv {result} g.gz && gzip -dN g.gz"));
        assert_eq!(dir.ok("[ ! report.csv -nt then ] && cat report.csv"), "bcd");
    }
}

#[test]
fn a_zstd_file_is_refused_if_it_would_lose_a_skippable_frame() {
    let dir = Scratch::new();
    dir.write("note", b"\x50\x2a\x4d\x18\x04\0\0\0NOTE");
    dir.ok("vici gen text --size 1M -o text && vici caesar 0 text -o a.zst");
    for parts in ["note a.zst", "a.zst note", "a.zst a.zst note a.zst"] {
        dir.ok(&format!("cat {parts} >f; cp f was"));
        for how in ["-i f", "f -o f", "f --out-dir out"] {
            dir.fails(&format!("vici caesar 1 {how}"), "would be lost");
        }
        dir.ok("cmp f was && vici caesar 1 f -o other.zst");
    }
    if has("the frames in which pzstd gives sizes", "pzstd") {
        dir.ok("vici gen text --size 9M | pzstd -q -1 -p2 >p.zst && vici caesar 1 -i p.zst");
    }
}

#[test]
fn a_zstd_frame_states_its_size() {
    for size in [0, 5000, 3_000_000] {
        let dir = Scratch::new();
        dir.ok(&format!(
            "vici gen text --size {size} -o text; cat text | vici caesar 1 -o piped.zst"
        ));
        dir.ok("cp piped.zst back.zst; vici caesar -1 -i back.zst");
        for name in ["piped.zst", "back.zst"] {
            let frame = fs::read(dir.path(name)).unwrap();
            assert_eq!(zstd::zstd_safe::get_frame_content_size(&frame).ok(), Some(Some(size)));
        }
        let text = zstd::bulk::decompress(&fs::read(dir.path("back.zst")).unwrap(), size as usize);
        assert!(text.unwrap() == fs::read(dir.path("text")).unwrap());
        dir.ok(
            "mkfifo fifo.zst; vici caesar 0 text -o fifo.zst & vici caesar 0 fifo.zst | cmp - text",
        );
    }
}

#[test]
fn an_output_has_the_format_that_its_name_promises_or_is_refused() {
    let dir = Scratch::with(&[("plain", "abc")]);
    for (name, format, is_bgzf) in [
        ("o.bgz", Compression::Gzip, true),
        ("o.gzip", Compression::Gzip, false),
        ("o.zstd", Compression::Zstd, false),
    ] {
        dir.ok(&format!("vici caesar 1 plain -o {name}"));
        let written = Input::open(dir.path(name)).unwrap();
        assert_eq!((written.compression(), written.is_bgzf()), (Some(format), is_bgzf));
    }
    for name in ["o.lz4", "o.ZIP", "o.tgz"] {
        for command in ["caesar 1 plain", "gen text --size 1K"] {
            dir.fails(&format!("vici {command} -o {name}"), "vici writes no");
        }
        assert!(!dir.path(name).exists());
        assert_eq!(dir.ok(&format!("vici caesar 1 plain --raw -o {name}; cat {name}")), "bcd");
    }
}

#[test]
fn onto_its_own_input_an_output_keeps_that_format() {
    let dir = Scratch::with(&[("plain", "abc")]);
    dir.ok("vici caesar 0 plain -o a.xz");
    for name in ["log.1", "misnamed.gz", "misnamed.tgz"] {
        dir.ok(&format!(
            "cp a.xz {name}; vici caesar 1 {name} -o {name}; vici caesar 1 -o {name} <{name}"
        ));
        assert_eq!(Input::open(dir.path(name)).unwrap().compression(), Some(Compression::Xz));
        assert_eq!(dir.ok(&format!("vici caesar 0 {name}")), "cde");
    }
}
