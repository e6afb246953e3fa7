//! What is taken for text, and what is refused or left out.

use crate::support::{Scratch, utf16};

fn shift_jis(text: &str) -> Vec<u8> {
    encoding_rs::SHIFT_JIS.encode(text).0.into()
}

#[test]
fn input_with_a_nul_is_refused_however_it_comes_unless_the_user_says_what_it_is() {
    let utf32 = "\u{feff}a".chars().flat_map(|it| u32::from(it).to_le_bytes()).collect();
    for bytes in [b"a\0a".to_vec(), utf16("a\n")[2..].to_vec(), utf32] {
        let dir = Scratch::new();
        dir.write("f", &bytes);
        dir.ok("gzip -k f");
        for how in ["f", "f.gz", "<f", "< <(cat f.gz)", "-i f", "f -o out", "f --out-dir out"] {
            assert_eq!(dir.fails(&format!("vici caesar 1 {how}"), "not text: it has a NUL"), "");
        }
        dir.fails("vici crack f", "not text");
        assert_eq!(dir.ok("find . -type f | sort"), "./f\n./f.gz\n");
        for how in ["f.gz --binary", "f --raw", "f --encoding bytes", "f --encoding utf-16le"] {
            let shifted = dir.ok(&format!("vici caesar 1 {how} | tr -dc a-z"));
            assert!(shifted.starts_with('b'), "{how}: {shifted}");
        }
    }
}

#[test]
fn a_folder_leaves_out_its_binary_files_and_says_so_in_one_line() {
    for (how, texts) in [
        ("d", ""),
        ("d -o out", "cat out"),
        ("d --out-dir out", "cat out/*"),
        ("-i d", "cat d/a d/z"),
    ] {
        let dir = Scratch::with(&[("d/a", "a"), ("d/z", "b")]);
        (1..=5).for_each(|number| dir.write(format!("d/more/{number}"), "a\0"));
        let before = dir.ok("tar czf d/more/6.tgz d/a; cksum d/more/*");
        let ran = dir.run(&format!("vici caesar 1 {how} || exit; {texts}"));
        let said = "vici: left out 6 files that are not text (--binary takes them): d/more/1, d/more/2, d/more/3, ...\n";
        assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.as_str()), (Some(0), "bc", said));
        assert_eq!(dir.ok("cksum d/more/*"), before);
    }
    let dir = Scratch::with(&[("d/a", "a\0")]);
    assert_eq!(dir.ok("vici caesar 1 -i d --binary && vici caesar 1 d --encoding bytes"), "c\0");
}

#[test]
fn double_byte_text_is_refused_wherever_it_starts_and_the_named_encoding_works() {
    let line = "テストのデータをサーバーに送りました。 abc\n";
    for size in ["0", "3M"] {
        let dir = Scratch::new();
        dir.write("line", shift_jis(line));
        dir.write("shifted", shift_jis(&line.replace("abc", "bcd")));
        dir.ok(&format!(
            "(vici gen text --size {size}; echo 語; cat line) >f; gzip -k f; cp f was"
        ));
        for how in ["-i f", "f -o out", "f.gz -o out", "-o out < <(cat f)"] {
            dir.fails(&format!("vici caesar 1 {how}"), "Pass --encoding shift-jis");
        }
        dir.ok("cmp f was && [ ! -e out ] && vici caesar 1 f --encoding shift-jis | tail -n 1 | cmp - shifted");
        dir.ok("vici caesar 26 f | cmp - f && vici caesar 1 --binary f | vici caesar -1 --raw | cmp - f");
    }
}

#[test]
fn cases_and_crack_refuse_double_byte_text_too() {
    let dir = Scratch::new();
    dir.write("f", shift_jis("3 Wkh glh lv fdvw, dqg zh furvv wrqljkw テストのデータです。\n"));
    for command in ["caesar --cases f", "crack f"] {
        assert_eq!(dir.fails(&format!("vici {command}"), "Pass --encoding shift-jis"), "");
    }
    assert_eq!(dir.ok("printf '1 a\\0a' | vici caesar --cases -"), "b\0b\n");
}

#[test]
fn a_live_stream_gets_utf8_at_once_and_other_text_by_the_line() {
    let dir = Scratch::new();
    let mut vici = dir.start("vici caesar 1");
    vici.send("a語");
    assert_eq!(vici.receive(4), "b語".as_bytes());
    vici.send(b"caf\xe9 au lait\n");
    assert_eq!(vici.receive(13), b"dbg\xe9 bv mbju\n");
}
