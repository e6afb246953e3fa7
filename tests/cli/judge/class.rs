//! A class as a learning platform exports it: a folder a student, and feedback for each.

use super::support::{SHELL, fields, zip};
use crate::support::{Scratch, has};

const GRADE: &str = "vici judge grade any --set s --languages l.toml --time-limit 60 --by-folder";

const C_MAIN: &str =
    "#include <stdio.h>\n#include \"seven.h\"\nint main() { printf(\"%d\", seven()); }";
const C_HEADER: &str = "int seven(void);";
const C_MODULE: &str = "#include \"seven.h\"\nint seven(void) { return 7; }";

/// The folder `c` and the zip `c.zip`, for a set whose one answer is 7.
fn class(files: &[(&str, &[u8])]) -> Scratch {
    let dir = Scratch::with(&[("s/1.in", "question\n"), ("s/1.out", "7\n"), ("l.toml", SHELL)]);
    files.iter().for_each(|(name, bytes)| dir.write(format!("c/{name}"), bytes));
    dir.write("c.zip", zip(files));
    dir
}

/// Each student's files must make one program that is right.
#[track_caller]
fn assert_all_right(flags: &str, students: usize, files: &[(&str, &str)]) {
    let dir = class(&Vec::from_iter(files.iter().map(|&(name, text)| (name, text.as_bytes()))));
    let ran = dir.run(&format!("{GRADE} c --json {flags}"));
    assert_eq!(fields(&ran, &["verdict", "detail"]), vec!["AC "; students]);
}

#[test]
fn each_folder_is_one_row_whatever_it_holds() {
    let work = zip(&[("w/a.sh", b"echo 7"), ("__MACOSX/w/._a.sh", b"x")]);
    let dir = class(&[
        ("10 late/a.sh", b"echo 8"),
        ("2 several/src/run.c", C_MAIN.as_bytes()),
        ("2 several/include/seven.h", C_HEADER.as_bytes()),
        ("2 several/src/lib/seven.c", C_MODULE.as_bytes()),
        ("2 several/report.pdf", &[0; 2 << 20]),
        ("3 zipped/Work.ZIP", &work),
        ("4 both/a.sh", b"echo 7"),
        ("4 both/work.zip", &work),
        ("5 essay/notes.txt", b""),
        ("6 two/a.sh", b"echo 7"),
        ("6 two/b.c", b"int main() {}"),
        ("7 damaged/work.zip", b"PK"),
        ("8 hidden/.DS_Store", b""),
        ("9 library/a.c", b"int a;"),
        ("9 library/b.c", b"int b;"),
        ("index.html", b""),
        ("loose.sh", b"echo 7"),
        ("loose.zip", &work),
    ]);
    let rows = [
        ("2 several c AC", ""),
        ("3 zipped sh AC", ""),
        ("4 both sh AC", ""),
        ("5 essay null SKIP", "nothing to build: no file is in a known language"),
        ("6 two null SKIP", "2 programs, such as a.sh and b.c; choose with --entry"),
        ("7 damaged null SKIP", "a damaged zip"),
        ("8 hidden null SKIP", "nothing to build"),
        ("9 library null SKIP", "no source has a main function"),
        ("10 late sh WA", "found \"8\""),
        ("loose.sh sh AC", ""),
        ("loose.zip sh AC", ""),
    ];
    for path in ["c", "c.zip"] {
        let ran = dir.run(&format!("{GRADE} {path} --json"));
        let expected = rows.map(|(row, _)| format!("{path}/{row}"));
        assert_eq!(fields(&ran, &["submission", "language", "verdict"]), expected);
        for (detail, (_, reason)) in fields(&ran, &["detail"]).iter().zip(rows) {
            assert!(detail.contains(reason), "{detail}");
        }
        let warning = format!("vici: {path}/index.html: warning: it is taken for no submission\n");
        assert_eq!((ran.code, ran.stderr), (Some(1), warning));
        let rest = "--exclude '[5789] *' --exclude '10 *' --exclude b.c --exclude '*.html'";
        assert!(dir.ok(&format!("{GRADE} {path} {rest}")).contains("6 submissions: 6 AC"));
    }
}

#[test]
fn the_program_is_told_from_its_modules_and_its_tests() {
    assert_all_right(
        "",
        3,
        &[
            ("stale/a.c", C_MAIN),
            ("stale/seven.h", C_HEADER),
            ("stale/seven.c", C_MODULE),
            ("stale/old/seven.c", "int seven(void) { return 6; }"),
            ("stale/scratch.c", "unfinished"),
            ("included/a.c", &C_MAIN.replace("seven.h", "seven.c")),
            ("included/seven.c", "int seven(void) { return 7; }"),
            ("included/build/CMakeFiles/probe.c", "int main() {}"),
            ("tested/a.c", "int puts(const char *);\nint main() { puts(\"7\"); }"),
            ("tested/test_a.c", "#include <assert.h>\nint main() {}"),
        ],
    );
    if has("Python", "python3") {
        assert_all_right(
            "",
            4,
            &[
                ("package/app/main.py", "from app.lib import get\nprint(get())"),
                ("package/app/lib.py", "def get(): return len(input()) - 1"),
                ("package/venv/bin/tool.py", "print(input())"),
                ("imports/run.py", "from pack.submission import show\nshow()"),
                ("imports/pack/__init__.py", ""),
                ("imports/pack/submission.py", "def show():\n  print(7)"),
                ("idle/answer.py", "print(7)"),
                ("idle/unused.py", "# Nothing yet."),
                ("idle/test_answer.py", "import answer\nassert answer"),
                ("shadows/random.py", "import random\nprint(random.choice([7]))"),
            ],
        );
    }
}

#[test]
fn of_two_programs_neither_is_guessed() {
    let right = "int puts(const char *);\nint main() { puts(\"7\"); }";
    let dir = class(&[
        ("ann/main.c", b"int getchar(void);\nint main() { getchar(); }"),
        ("ann/lab/work.c", right.as_bytes()),
        ("bob/work.c", right.as_bytes()),
        ("cy/main.c", b"int main() {}"),
    ]);
    let mut rows = [vec!["SKIP", "AC", "WA"], vec!["AC", "AC", "SKIP"]];
    if has("Python", "python3") {
        dir.write("c/di/work.py", "if __name__ == '__main__':\n  print(7)");
        dir.write("c/di/try_it.py", "import work\nprint('works')");
        rows[0].push("SKIP");
        rows[1].push("AC");
    }
    for (flags, verdicts) in ["", "--entry 'work.*'"].iter().zip(rows) {
        assert_eq!(fields(&dir.run(&format!("{GRADE} c --json {flags}")), &["verdict"]), verdicts);
    }
    dir.fails(&format!("{GRADE} c --entry '[a'"), "--entry: ");
}

#[test]
fn a_program_may_have_several_sources_in_any_language() {
    let java_main = "package a.b; import a.Seven;
        public class Start { public static void main(String[] a) { System.out.print(Seven.get()); } }";
    let java_module = "package a; public class Seven {
        public static int get() { return 7; } public static void main(String[] a) {} }";
    let go_main = "package main\nimport \"fmt\"\nimport \"m/lib\"\nfunc main() { fmt.Print(lib.Six() + one) }";
    let go_module = "package lib\nfunc Six() int { return 6 }";
    let csharp_main = "class A { static void Main() { System.Console.Write(B.Seven); } }";
    let languages: [(&str, &[(&str, &str)]); 6] = [
        ("c++", &[("x/a.cpp", C_MAIN), ("x/h/seven.h", C_HEADER), ("x/seven.cc", C_MODULE)]),
        (
            "javac",
            &[
                ("x/src/a/b/Start (1).java", java_main),
                ("x/src/a/Seven.java", java_module),
                ("x/src/a/Seven_old.java", &java_module.replace('7', "6").replace("main", "old")),
            ],
        ),
        (
            "rustc",
            &[
                ("x/a.rs", "mod b;\nfn main() { print!(\"{}\", b::N) }"),
                ("x/b.rs", "pub const N: u8 = 7;"),
            ],
        ),
        (
            "node",
            &[("x/a.js", "console.log(require('./lib/b'))"), ("x/lib/b.js", "module.exports = 7")],
        ),
        (
            "mcs",
            &[("x/A.cs", csharp_main), ("x/lib/B.cs", "class B { public const int Seven = 7; }")],
        ),
        (
            "go",
            &[
                ("x/go.mod", "module m\n"),
                ("x/a.go", go_main),
                ("x/one.go", "package main\nconst one = 1"),
                ("x/lib/six.go", go_module),
            ],
        ),
    ];
    for (tool, files) in languages {
        if has("a language", tool) {
            // Two of the Java classes have a `main`.
            assert_all_right(if tool == "javac" { "--entry 'Start*'" } else { "" }, 1, files);
        }
    }
}

#[test]
fn a_function_may_have_modules_too() {
    let function = "#include \"seven.h\"\nchar *solution(const char *s, int n) { return seven() ? \"B\" : 0; }";
    let dir = Scratch::with(&[
        ("s/1.in", "1 A\n"),
        ("s/1.out", "B\n"),
        ("c/x/answer.c", function),
        ("c/x/seven.h", C_HEADER),
        ("c/x/seven.c", C_MODULE),
    ]);
    if has("JavaScript", "node") {
        dir.write("c/y/answer.js", "export function solution() { return 'B' }");
        dir.write("c/y/package.json", r#"{"type": "module"}"#);
    }
    let grade = "vici judge grade caesar c --set s --by-folder --time-limit 60";
    dir.ok(grade);
    dir.write("c/x/echo.c", "#include <stdio.h>\nint main() { putchar(getchar()); }");
    dir.faults(grade);
    dir.ok(&format!("{grade} --style function"));
}

#[test]
fn an_export_keeps_to_the_limits_and_to_its_folder() {
    let dir = class(&[]);
    let names = ["a/../../../../escaped.sh", "/b/escaped.sh", "d\\..\\..\\..\\..\\escaped.sh"];
    let mut files = names.map(|name| (name, &b"echo 7"[..])).to_vec();
    let inner = zip(&[("../../../../../escaped.sh", b"echo 7")]);
    files.push(("e/w.zip", &inner));
    let honest = zip(&files);
    dir.write("c.zip", &honest);
    let table = dir.ok(&format!("mkdir tmp; TMPDIR=tmp {GRADE} c.zip; rmdir tmp"));
    assert!(table.contains("4 submissions: 4 AC"), "{table}");
    assert_eq!(dir.names(), ["c.zip", "l.toml", "s"]);

    let mut huge = honest.clone();
    for entry in memchr::memmem::find_iter(&honest, b"PK\x01\x02") {
        huge[entry + 24..][..4].copy_from_slice(&0xf000_0000_u32.to_le_bytes());
    }
    dir.write("c.zip", huge);
    assert!(dir.faults(&format!("{GRADE} c.zip")).contains("4 submissions: 4 SKIP"));
    dir.fails(&GRADE.replace("--by-folder", "c.zip"), "the limit is 4 GiB");

    let names = Vec::from_iter((0..2001).map(|number| format!("a/{number}.h")));
    dir.write("c.zip", zip(&Vec::from_iter(names.iter().map(|name| (name.as_str(), &b""[..])))));
    assert!(dir.faults(&format!("{GRADE} c.zip")).contains("may have up to 2000 files and 64 MiB"));
}

#[test]
fn a_student_may_have_64_mib() {
    let dir = class(&[("a/a.sh", b"echo 7")]);
    dir.ok("for n in $(seq 63); do truncate -s 1M c/a/$n.txt; done");
    dir.ok(&format!("{GRADE} c"));
    let table = dir.faults(&format!("truncate -s 1M c/a/64.txt; {GRADE} c"));
    assert!(table.contains("may have up to 2000 files and 64 MiB"), "{table}");
}

#[test]
fn a_zips_name_that_is_not_utf8_is_code_page_437() {
    let dir = class(&[]);
    let ascii = zip(&[("caf#/a.sh", b"echo 7")]);
    let mut legacy = ascii.clone();
    for name in memchr::memmem::find_iter(&ascii, b"caf#") {
        legacy[name + 3] = 0x82;
    }
    dir.write("c.zip", legacy);
    let ran = dir.run(&format!("{GRADE} c.zip --json"));
    assert_eq!(fields(&ran, &["submission", "verdict"]), ["c.zip/café AC"]);
}

#[test]
fn a_zip_may_hold_its_folder_or_plain_sources() {
    let dir = class(&[]);
    dir.write("week.zip", zip(&[("week/a/x.sh", b"echo 7"), ("week/b/x.sh", b"echo 8")]));
    let ran = dir.run(&format!("{GRADE} week.zip --json"));
    assert_eq!(
        fields(&ran, &["submission", "verdict"]),
        ["week.zip/week/a AC", "week.zip/week/b WA"]
    );
    let ran = dir.run(&format!("cp week.zip 'week (1).zip'; {GRADE} week*1*.zip --json"));
    assert_eq!(fields(&ran, &["verdict", "entry"]), ["AC x.sh", "WA x.sh"]);
    assert!(
        dir.faults(&format!("{GRADE} week.zip")).contains("; x.sh was taken for the program\n")
    );

    let two = zip(&[("a.sh", b"echo 7"), ("junk.sh", b"")]);
    dir.write("flat.zip", zip(&[("a.sh", b"echo 7"), ("b.pdf", b""), ("c.zip", &two)]));
    let ran = dir.run(&format!("{GRADE} flat.zip --exclude junk.sh --json"));
    assert_eq!(fields(&ran, &["verdict"]), ["AC", "SKIP", "AC"]);
    let ran = dir.run(&format!("{} week.zip --json", GRADE.replace("--by-folder", "")));
    assert_eq!(fields(&ran, &["submission"]), ["week.zip/week/a/x.sh", "week.zip/week/b/x.sh"]);
}

#[test]
fn feedback_tells_each_student_of_their_own_work_alone() {
    let dir = class(&[
        ("right/a.sh", b"echo 7"),
        ("wrong/a.sh", b"printf '\\033[2J'; seq 100000; seq -s x 100000"),
        ("typo/lib/b.c", b"int b(void) {\n  return missing;\n}"),
        ("typo/a.c", b"int b(void);\nint main() { return b(); }"),
        ("essay/a.txt", b""),
    ]);
    dir.write("s/2.in", "later");
    dir.write("s/2.out", "7");
    dir.write("s/init.yml", "points: 5");
    let grade = format!("{GRADE} c --feedback c/notes --show-secret -j4");
    dir.faults(&grade);
    // The notes of the first run are no student's work, and are replaced.
    assert!(dir.faults(&grade).contains("\n4 submissions"));
    assert_eq!(dir.ok("ls c/notes"), "essay.txt\nright.txt\ntypo.txt\nwrong.txt\n");
    assert_eq!(
        dir.read("c/notes/right.txt"),
        "vici's feedback on right\n\nVerdict: AC (accepted)\nPoints: 10 of 10\nCases passed: 2 of 2\nProgram: a.sh\n"
    );
    for (student, texts) in [
        ("essay", &["SKIP (not graded)\nReason: nothing to build"][..]),
        (
            "typo",
            &["CE (compile error)\nPoints: 0 of 10\nError: lib/b.c:2:", "|   return missing;"],
        ),
        (
            "wrong",
            &[
                "first case to fail is 1.in, with WA",
                "Input:\n  question\nExpected:\n  7\nActual:\n  \\u{1b}[2J1\n",
                "  ... 99941 more lines ...\n",
                "... (588894 bytes)\n",
            ],
        ),
    ] {
        let letter = dir.read(&format!("c/notes/{student}.txt"));
        assert!(texts.iter().all(|text| letter.contains(text)) && letter.len() < 2000, "{letter}");
        let mut others =
            ["right", "typo", "essay", "/tmp"].into_iter().filter(|&other| other != student);
        assert!(!others.any(|other| letter.contains(other)), "{letter}");
    }
    dir.faults(&format!("rm s/init.yml; {GRADE} c --feedback c/notes --fail-fast"));
    assert!(dir.read("c/notes/wrong.txt").contains("Cases passed: 0 of 1 that were run\n"));
    dir.write("c/notes/right.txt", "my own marks");
    dir.fails(&format!("{GRADE} c --feedback c/notes"), "right.txt: the file is there");
    assert_eq!(dir.read("c/notes/right.txt"), "my own marks");
}

#[test]
fn feedback_has_a_file_for_every_name_and_the_minimal_case() {
    let dir = Scratch::with(&[
        ("l.toml", SHELL),
        ("c/a/x.sh", "echo TIE"),
        ("c/A_x.sh", "$VICI conquest"),
    ]);
    dir.faults(
        "vici judge grade conquest c --languages l.toml --time-limit 60 --feedback f --shrink",
    );
    assert_eq!(dir.ok("LC_ALL=C ls f"), "A_x.sh.txt\na_x.sh (2).txt\n");
    let letter = dir.read("f/a_x.sh (2).txt");
    assert!(letter.contains("shrinks to a minimal case.\nInput:\n  1 1\n"), "{letter}");
}

#[test]
fn bom_starts_the_csv() {
    let dir = class(&[("학생/a.sh", b"echo 7")]);
    let csv = dir.ok(&format!("{GRADE} c.zip --csv --bom"));
    assert!(csv.starts_with("\u{feff}submission,") && csv.contains("\nc.zip/학생,sh,AC,"), "{csv}");
    dir.fails(&format!("{GRADE} c --bom"), "--csv");
}
