//! Compressed files, under any name.

use vici::Compression::{self, Bzip2, Gzip, Xz, Zstd};

use crate::support::{DEFEAT, Scratch, TIE, has, utf16};

const FORMATS: [Compression; 4] = [Gzip, Zstd, Xz, Bzip2];

fn format_of(dir: &Scratch, name: &str) -> Option<Compression> {
    Compression::of_content(&std::fs::read(dir.path(name)).unwrap())
}

#[test]
fn the_formats_own_commands_agree_with_vici() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 1200K -o text");
    for format in
        FORMATS.into_iter().filter(|format| has("a format's own command", &format.to_string()))
    {
        let end = format.extension();
        dir.ok(&format!("vici caesar 0 text -o out.{end} && {format} -dc out.{end} | cmp - text"));
        dir.ok(&format!("{format} -1 <text >theirs && vici caesar 0 theirs | cmp - text"));
    }
}

#[test]
fn content_decides_every_stream_is_read_and_the_format_is_kept() {
    for format in FORMATS {
        let dir = Scratch::with(&[("plain", "abc")]);
        let end = format.extension();
        dir.ok(&format!("vici caesar 0 plain -o one.{end} && mkdir d && cat one.{end} one.{end} >d/log.1 && cp d/log.1 d/misnamed.gz"));
        dir.ok("vici caesar 1 -i d && vici caesar 1 d --out-dir out && vici caesar 0 out -o all");
        assert_eq!(dir.read("all"), "cde".repeat(4));
        for name in ["d/log.1", "d/misnamed.gz", "out/log.1"] {
            assert_eq!(format_of(&dir, name), Some(format), "{name}");
        }
        for damage in [
            format!("head -c -3 one.{end}"),
            format!("cat one.{end} plain plain plain plain plain"),
        ] {
            dir.fails(
                &format!("{damage} >bad && cp bad before && vici caesar 1 -i bad"),
                "bad: cannot read",
            );
            dir.ok("cmp bad before");
        }
    }
}

#[test]
fn text_that_only_starts_like_a_magic_number_is_text() {
    let dir = Scratch::new();
    let texts: [&[u8]; 6] = [
        b"BZh",
        b"BZh91AY&SY is a magic number\n",
        b"(\xb5/\xfd in Latin-1\n",
        b"\x1f\x8b and so on",
        b"\xfd7zXZ!",
        b"",
    ];
    for text in texts {
        dir.write("notes", text);
        dir.ok("LC_ALL=C tr a-zA-Z b-zaB-ZA <notes >expected && vici caesar 1 --encoding bytes -i notes && cmp notes expected");
    }
}

#[test]
fn a_file_that_is_not_what_its_name_promises_is_damaged() {
    for end in ["gz", "zst", "xz", "bz2", "bgz", "ZSTD"] {
        let dir = Scratch::with(&[(&format!("notes.{end}"), "abc")]);
        dir.fails(&format!("vici caesar 1 -i notes.{end}"), "does not start like that");
        assert_eq!(dir.ok(&format!("vici caesar 1 --raw notes.{end}")), "bcd");
    }
}

#[test]
fn zeros_after_gzip_are_padding_and_anything_after_those_is_junk() {
    let dir = Scratch::with(&[("plain", "abc")]);
    assert_eq!(dir.ok("(gzip <plain; head -c 300000 /dev/zero) >f && vici caesar 1 f"), "bcd");
    dir.fails("gzip <plain >>f && vici caesar 1 f", "junk after the gzip data");
}

#[test]
fn raw_takes_and_writes_bytes_as_they_are() {
    let dir = Scratch::with(&[("plain", "abc")]);
    assert_eq!(dir.ok("vici caesar 1 plain --raw -o out.gz && vici caesar 1 --raw out.gz"), "cde");
    dir.ok("gzip <plain >a.1 && LC_ALL=C tr a-zA-Z d-za-cD-ZA-C <a.1 >b.1");
    dir.ok("vici caesar -d 3 --raw --encoding bytes -i b.1 && cmp a.1 b.1");
}

#[test]
fn every_job_decompresses_standard_input() {
    let dir = Scratch::with(&[
        ("fight", DEFEAT),
        ("case", "1 ab\n"),
        ("secret", "Wkh glh lv fdvw, dqg zh furvv wrqljkw"),
    ]);
    dir.write("wide", utf16(DEFEAT));
    for format in FORMATS {
        let end = format.extension();
        dir.ok(&format!("for f in fight wide case secret; do vici caesar 0 $f -o $f.{end}; done"));
        for from in [format!("<case.{end}"), format!("< <(cat case.{end})")] {
            assert_eq!(dir.ok(&format!("vici caesar 1 {from}")), "1 bc\n");
            dir.ok(&format!("vici caesar 0 --raw {from} | cmp - case.{end}"));
        }
        let script = format!(
            "dd bs=1 <fight.{end} 2>/dev/null | vici conquest; vici conquest <wide.{end}; vici caesar --cases - <case.{end}; cat secret.{end} | vici crack --key"
        );
        assert_eq!(dir.ok(&script), "DEFEAT\nDEFEAT\nbc\n3\n");
    }
}

#[test]
fn a_level_applies_to_every_command_that_compresses() {
    let dir = Scratch::with(&[("fight", TIE)]);
    dir.ok("vici gen text --size 600K -o text");
    let size = |name: &str| std::fs::metadata(dir.path(name)).unwrap().len();
    for end in FORMATS.map(Compression::extension) {
        dir.ok(&format!("vici caesar 0 text --level 1 -o fast.{end} && cp fast.{end} small && vici caesar 0 -i small --level 9"));
        assert!(size("small") < size(&format!("fast.{end}")), "{end}");
    }
    dir.fails(
        "vici caesar 0 text --level 10 -o out.gz",
        "out.gz: --level: a gzip level is from 0 to 9",
    );
    dir.fails("vici conquest fight --level 0 -o out.zst", "from 1 to 19");
    dir.fails(
        "cp fight before && vici caesar 1 -i fight fast.gz --level 15",
        "gzip has no level 15",
    );
    dir.ok("cmp fight before");
    dir.fails("vici crack text --level 1", "this is plain");
}

#[test]
fn an_xz_dictionary_past_the_limit_is_refused() {
    let dir = Scratch::with(&[("plain", "abc")]);
    dir.ok("vici caesar 0 plain -o a.xz");
    // The first block's header, with a dictionary of 1 GiB and its checksum made anew.
    let mut bytes = std::fs::read(dir.path("a.xz")).unwrap();
    bytes[16] = 36;
    let mut crc = flate2::Crc::new();
    crc.update(&bytes[12..20]);
    bytes[20..24].copy_from_slice(&crc.sum().to_le_bytes());
    dir.write("a.xz", bytes);
    dir.fails("vici caesar 0 a.xz", "128 MiB; pipe `xz -dc` in instead");
}

#[test]
fn a_list_of_compressed_files_keeps_the_order_of_its_output_and_its_messages() {
    let dir = Scratch::new();
    for number in 0..12 {
        let size = [1, 900, 30][number % 3];
        let end = ["gz", "zst", "bz2", "xz"][number % 4];
        let batch = format!(
            "(vici gen conquest --shape tiny --size {size}K --seed {number}; echo bad; echo '{TIE}')"
        );
        dir.ok(&format!("mkdir -p d && {batch} | vici caesar 0 --level 1 -o d/{number}.in.{end}"));
    }
    dir.ok("vici gen conquest --size 2M -o d/5.in && printf 'not one' >d/7.in.gz");
    let all =
        |threads| dir.run(&format!("vici conquest d --keep-going --json -j{threads} 2>&1")).stdout;
    let expected = all(1);
    assert_eq!(expected.matches("\nvici: ").count(), 13);
    assert!(all(4) == expected);
    dir.ok("rm d/7.in.gz && vici caesar 1 d -j4 | cmp - <(for f in $(ls -v d); do vici caesar 1 d/$f; done)");
}

#[test]
fn utf16_takes_its_order_from_its_bom() {
    let dir = Scratch::new();
    for (text, expected) in [(&b"\xfe\xff0B\0B"[..], &b"\xfe\xff0B\0C"[..]), (b"B0B\0", b"B0C\0")] {
        dir.write("in", text);
        dir.write("expected", expected);
        dir.ok("vici caesar 1 --encoding utf-16 in | cmp - expected");
    }
}
