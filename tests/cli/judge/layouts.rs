//! Sets as other judges and tools lay them out, and packs as other judges read them.

use std::io::{Cursor, Write};

use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::support::{run_by_rules, zip};
use crate::support::{Scratch, TIE, has};

#[track_caller]
fn assert_right(dir: &Scratch, set: &str, cases: usize) {
    let report = dir.ok(&format!("vici judge verify conquest {set}"));
    assert!(report.ends_with(&format!(": {cases} right, 0 faults\n")), "{report}");
}

#[test]
fn more_names_pair() {
    let pairs = [
        ("in3.txt", "ans3.txt"),
        ("T1/duel.inp", "T1/duel.out"),
        ("T2/DUEL.INP", "T2/duel.out"),
        ("5.in", "5.OUT"),
        ("6.IN", "6.Ans"),
        ("input/7.txt", "answer/7.txt"),
    ];
    let dir = Scratch::new();
    for (input, answer) in pairs {
        dir.write(format!("s/{input}"), TIE);
        dir.write(format!("s/{answer}"), "TIE");
    }
    assert_right(&dir, "s", pairs.len());
    dir.write(
        "s.zip",
        zip(&[("a.in", TIE.as_bytes()), ("A.in", TIE.as_bytes()), ("a.out", b"TIE")]),
    );
    assert!(
        dir.faults("vici judge verify conquest s.zip").starts_with("A.in: an input with no answer")
    );
}

#[test]
fn the_other_files_of_a_package_are_no_cases() {
    let dir = Scratch::with(&[
        ("s/p/problem.xml", ""),
        ("s/p/tests/01", TIE),
        ("s/p/tests/01.a", "TIE"),
        ("s/p/stresses/002", "text"),
        ("s/p/statement-sections/english/input.tex", "text"),
        ("s/p/statement-sections/english/output.tex", "text"),
        ("s/k/problem.yaml", ""),
        ("s/k/data/secret/1.in", TIE),
        ("s/k/data/secret/1.ans", "TIE"),
        ("s/k/input_validators/a.c", ""),
        ("s/k/output_validators/a.c", ""),
        ("s/files/1.in", TIE),
        ("s/files/1.out", "TIE"),
    ]);
    assert_right(&dir, "s", 3);
}

#[test]
fn init_yml_may_give_patterns() {
    let tie = TIE.as_bytes();
    let answer = &b"TIE"[..];
    let dir = Scratch::new();
    dir.write(
        "s/d.zip",
        zip(&[("Ask1-01", tie), ("ask2-1", tie), ("say1-1", answer), ("say2-1", answer)]),
    );
    let config =
        |formats| dir.write("s/init.yml", format!("archive: d.zip\ntest_cases: {formats}"));
    config(
        r"{input_format: 'ask(?P<batch>\d)-(?P<case>\d+)', output_format: 'say(?P<batch>\d)-(?P<case>\d+)'}",
    );
    assert_right(&dir, "s", 2);
    config(r"{input_format: 'ask1-(?P<case>\d+)', output_format: 'say2-(?P<batch>)(?P<case>\d+)'}");
    assert!(dir.faults("vici judge verify conquest s").contains("say2-1: an answer with no input"));
    for (formats, message) in [
        ("{input_format: 'ask'}", "no group named"),
        ("{input_format: 'a(?P<case>s)'}", "for the same case"),
        ("{input_format: '('}", "input_format: "),
    ] {
        config(formats);
        dir.fails("vici judge verify conquest s", message);
    }
    dir.write("s/d.zip", zip(&[("p.4.in", tie), ("say4", answer)]));
    config(r"{output_format: 'say(?P<case>\d+)'}");
    assert_right(&dir, "s", 1);
    dir.write("s/d.zip", zip(&[("p.4.in", tie), ("p.4.out", answer)]));
    config("{case_points: [100]}");
    assert_right(&dir, "s", 1);
}

#[test]
fn init_yml_cannot_reach_outside_its_folder() {
    let dir = Scratch::with(&[("s/1.in", TIE), ("s/1.out", "TIE")]);
    for case in
        ["{in: ../1.in, out: 1.out}", "{in: 1.in, out: ../1.out}", "{in: /1.in, out: 1.out}"]
    {
        dir.write("s/init.yml", format!("test_cases: [{case}]"));
        assert!(dir.faults("vici judge verify conquest s --write").contains("outside its folder"));
    }
    assert_eq!(dir.names(), ["s"]);
    dir.write("s/init.yml", "test_cases: [{in: ./a/../1.in, out: 1.out}]");
    assert_right(&dir, "s", 1);
}

#[test]
fn each_of_many_init_ymls_has_its_own_files() {
    let names: Vec<_> = (0..3000)
        .flat_map(|at| {
            ["init.yml", "a", "b"].map(|name| format!("{}{at}/{name}", ["", "0/"][at % 2]))
        })
        .collect();
    let texts = [&b"test_cases: [{in: a, out: b}]"[..], TIE.as_bytes(), b"TIE"];
    let dir = Scratch::new();
    dir.write(
        "s.zip",
        zip(&Vec::from_iter(names.iter().map(String::as_str).zip(texts.into_iter().cycle()))),
    );
    assert_right(&dir, "s.zip", 3000);
}

#[test]
fn only_a_dmoj_input_loses_its_crlf() {
    let dir = Scratch::with(&[("s/1.in", "a\r\nb\r\n"), ("s/1.out", "4")]);
    let test = "vici judge test any --set s --time-limit 60 -- wc -c";
    dir.faults(test);
    for config in ["test_cases: [{in: 1.in, out: 1.out}]", "points: 1"] {
        dir.write("s/init.yml", config);
        let ran = run_by_rules(&dir, test);
        assert!(ran.code == Some(0) && ran.stderr.is_empty(), "{ran:?}");
        dir.write("s/init.yml", format!("binary_data: True\n{config}"));
        dir.faults(test);
    }
}

#[test]
fn a_zip_may_have_lzma_and_xz_entries_which_are_checked() {
    // Python writes xz entries once it is told how.
    const WRITE: &str = "
import lzma, sys, zipfile
if sys.argv[1] == '95':
    zipfile._check_compression = lambda _: None
    zipfile._get_compressor = lambda *_: lzma.LZMACompressor()
with zipfile.ZipFile('s.zip', 'w', int(sys.argv[1])) as archive:
    archive.write('1.in')
    archive.write('1.ans')
";
    if !has("LZMA in a zip", "python3") {
        return;
    }
    let dir = Scratch::with(&[("write.py", WRITE), ("1.in", TIE), ("1.ans", "TIE")]);
    for method in [14, 95] {
        dir.ok(&format!("python3 write.py {method}"));
        assert_right(&dir, "s.zip", 1);
        let mut zip = std::fs::read(dir.path("s.zip")).unwrap();
        let checksum = zip[14..18].to_vec();
        while let Some(at) = zip.windows(4).position(|bytes| bytes == checksum) {
            zip[at] ^= 1;
        }
        dir.write("s.zip", zip);
        let ran = dir.run("vici judge verify conquest s.zip 2>&1");
        assert!(ran.code != Some(0) && ran.stdout.contains("its checksum is wrong"), "{ran:#?}");
    }
}

#[test]
fn a_zip_may_have_any_usual_compression_and_links() {
    use CompressionMethod::{Bzip2, Deflated, Stored, Zstd};
    let dir = Scratch::new();
    let plain = SimpleFileOptions::default();
    let write = |links: &[(&str, &str)]| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (method, number) in [Stored, Deflated, Bzip2, Zstd].into_iter().zip(1..) {
            for (end, text) in [("in", TIE), ("ans", "TIE")] {
                zip.start_file(format!("data/a/{number}.{end}"), plain.compression_method(method))
                    .unwrap();
                zip.write_all(text.as_bytes()).unwrap();
            }
        }
        links.iter().for_each(|(link, target)| zip.add_symlink(*link, *target, plain).unwrap());
        dir.write("s.zip", zip.finish().unwrap().into_inner());
    };
    write(&[
        ("data/b/1.in", "../c/1.in"),
        ("data/b/1.ans", "2.ans"),
        ("data/b/2.in", "../a/2.in"),
        ("data/b/2.ans", "../a/2.ans"),
        ("data/c", "a"),
        ("data/all", "b/"),
        ("data/up", ".."),
        ("loop", "loop"),
        ("notes", "../../nowhere"),
    ]);
    assert_right(&dir, "s.zip", 4 + 2 + 4 + 2);
    write(&[("data/a/6.in", "../../../1.in")]);
    dir.fails("vici judge verify conquest s.zip", "6.in: it is a link to no file");
}

#[test]
fn a_dangling_link_matters_only_to_its_case() {
    let dir = Scratch::with(&[("s/1.in", TIE), ("s/1.out", "TIE"), ("s/old/2.in", "x")]);
    dir.ok("ln -s nowhere s/notes && ln -s loop s/loop && ln -s . s/here");
    assert_right(&dir, "s --exclude old", 1);
    dir.ok("vici judge validate conquest s --exclude 2.in && vici judge test conquest --set s --exclude /old/ --time-limit 60 -- echo TIE");
    dir.fails(
        "ln -s nowhere s/2.in && vici judge verify conquest s",
        "2.in: it is a link to no file",
    );
}

#[test]
fn a_kattis_pack_has_a_right_solution_and_a_strict_validator() {
    for (problem, invalid) in [
        ("caesar", ["0 a\\n", "26 a\\n", "01 a\\n", "1 \\n", "1 a,\\n", "1 a", "1 a\\n\\n"]),
        (
            "conquest",
            [
                "1 0\\nA 1\\nA 1\\n",
                "1 1\\nA 1001\\nA 1\\n",
                "1 1\\nA 01\\nA 1\\n",
                "1 1\\nB 1\\nA 1\\n",
                "1 1\\nA 1\\n",
                "1 1\\nA 1\\nA 1",
                "1 1\\nA 1\\nA 1\\n\\n",
            ],
        ),
    ] {
        let dir = Scratch::new();
        dir.ok(&format!(
            "vici judge pack {problem} p --layout kattis 2>/dev/null && cc p/input_validators/*.c"
        ));
        dir.ok(&format!("vici judge grade {problem} p/submissions --set p --time-limit 60"));
        dir.ok("for input in p/data/*/*.in; do ./a.out <$input; [ $? = 42 ] || exit 1; done");
        for input in invalid {
            dir.write("x", input.replace("\\n", "\n"));
            assert_eq!(dir.run("./a.out <x").code, Some(43), "{input}");
        }
    }
}

#[test]
fn a_caesar_pack_accepts_the_same_outputs_as_vici() {
    let dir = Scratch::with(&[("s/1.in", "1  a z \n"), ("s/1.out", " b a \n")]);
    dir.ok("for to in kattis dmoj; do vici judge pack caesar $to --layout $to 2>/dev/null; done; cc kattis/output_validators/*/*.c");
    assert!(dir.read("dmoj/init.yml").contains("checker: exact_lines.py\n"));
    let dmoj = "cd dmoj; python3 -c 'from exact_lines import *; exit(not check(*(open(f, \"rb\").read() for f in (\"../x\", \"../s/1.out\")), point_value=1))'";
    let has_python = has("Python", "python3");
    let right = [" b a \n", " b a ", " b a \r\n\r\n", " b a \r"];
    let wrong = ["", " b a\n", "b a \n", "\n b a \n", " b a \n \n", " b A \n"];
    for output in right.into_iter().chain(wrong) {
        dir.write("x", output);
        let code = Some(i32::from(!right.contains(&output)));
        assert_eq!(
            dir.run("vici judge test caesar --set s --time-limit 60 -- cat x").code,
            code,
            "{output:?}"
        );
        assert_eq!(
            dir.run("./a.out s/1.in s/1.out . <x").code,
            code.map(|code| 42 + code),
            "{output:?}"
        );
        assert!(!has_python || dir.run(dmoj).code == code, "{output:?}");
    }
}
