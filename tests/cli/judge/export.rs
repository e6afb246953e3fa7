//! The layouts that learning platforms export, and hand-ins that are out of bounds.

use std::io::Write;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::support::{SHELL, fields, zip};
use crate::support::{Scratch, has};

const GRADE: &str =
    "vici judge grade any --set s --languages l.toml --time-limit 60 --by-folder --json";
const RIGHT: &str = "echo 7";
const WRONG: &str = "echo 8";

/// The folder `c` and the zip `c.zip`, for a set whose one answer is 7.
fn export(files: &[(&str, &str)]) -> Scratch {
    let dir = Scratch::with(&[("s/1.in", ""), ("s/1.out", "7\n"), ("l.toml", SHELL)]);
    files.iter().for_each(|(name, text)| dir.write(format!("c/{name}"), text));
    let files = Vec::from_iter(files.iter().map(|&(name, text)| (name, text.as_bytes())));
    dir.write("c.zip", zip(&files));
    dir
}

/// The export must give these rows, zipped or not.
#[track_caller]
fn assert_rows(files: &[(&str, &str)], rows: &[&str]) {
    let dir = export(files);
    for path in ["c", "c.zip"] {
        let expected = Vec::from_iter(rows.iter().map(|row| format!("{path}/{row}")));
        assert_eq!(
            fields(&dir.run(&format!("{GRADE} {path}")), &["submission", "verdict"]),
            expected
        );
    }
}

#[test]
fn wrapper_folders_are_looked_through() {
    assert_rows(
        &[
            ("Sheet_No_A_1/Sheet.xlsx", ""),
            ("Sheet_No_A_1/Feedback_files/remark.sh", ""),
            ("Sheet_No_A_1/Abgaben/Doe_Jo_jd_6/a.sh", ". ./word.txt"),
            ("Sheet_No_A_1/Abgaben/Doe_Jo_jd_6/Late Submission - word.txt", RIGHT),
            ("Sheet_No_A_1/Abgaben/Roe_Al_ar_7/essay.pdf", ""),
        ],
        &["Sheet_No_A_1/Abgaben/Doe_Jo_jd_6 AC", "Sheet_No_A_1/Abgaben/Roe_Al_ar_7 SKIP"],
    );
    assert_rows(
        &[("T/S/Team 3/Doe_Jo_jd_6/a.sh", RIGHT), ("T/S/Team 3/Roe_Al_ar_7/notes.txt", "")],
        &["T/S/Team 3 AC"],
    );
    assert_rows(
        &[
            ("e/submission_metadata.yml", ""),
            ("e/submission_5/a.sh", RIGHT),
            ("e/submission_9/a.sh", WRONG),
        ],
        &["e/submission_5 AC", "e/submission_9 WA"],
    );
    assert_rows(
        &[("task.pdf", ""), ("a/b/ann/x/a.sh", RIGHT), ("a/b/bob/a.sh", RIGHT), ("a/b/cy.rar", "")],
        &["a/b/ann AC", "a/b/bob AC", "a/b/cy.rar SKIP"],
    );
    assert_rows(&[("c/ann.sh", RIGHT), ("c/bob.sh", WRONG)], &["c/ann.sh AC", "c/bob.sh WA"]);

    let dir = export(&[]);
    dir.write("c/week.zip", zip(&[("ann/a.sh", b"echo 7"), ("bob/a.sh", b"echo 8")]));
    assert_eq!(fields(&dir.run(&format!("{GRADE} c")), &["verdict"]), ["AC", "WA"]);
}

#[test]
fn a_class_of_one_is_one_row() {
    assert_rows(&[("ann/hw/a.sh", RIGHT), ("ann/hw/doc/report.pdf", "")], &["ann AC"]);
    assert_rows(&[("ann/src/a.sh", RIGHT), ("ann/old/a.sh", WRONG)], &["ann SKIP"]);
    assert_rows(&[("T/S/Doe_Jo_jd_6/a.sh", RIGHT)], &["T/S/Doe_Jo_jd_6 AC"]);
    let (first, second) = ("e/submission_5/1/a.sh", "e/submission_5/2/a.sh");
    assert_rows(&[(first, RIGHT), (second, WRONG)], &["e/submission_5 SKIP"]);
}

#[test]
fn an_ambiguous_layout_is_refused() {
    for (names, message) in [
        (&["w/ann.sh", "w/bob.sh"][..], "/w: this may be a class or one student's work"),
        (&["w/ann/a.sh", "w/bob/essay.pdf"], "/w: this may be a class or one student's work"),
        (&["w/ann/a.sh", "w/bob/a.sh", "w/start.sh"], "/w: this may be a class"),
        (
            &["1/ann/a.sh", "1/bob/a.sh", "2/cy/a.sh", "2/di/a.sh"],
            "each folder here may be a class",
        ),
        (
            &["1/U/submission_1/a.sh", "1/U/submission_2/b.sh", "2/a_1_5_a.sh", "2/b_2_6_a.sh"],
            "/1: it holds several students",
        ),
        (&["lab_3_1001_a.sh", "lab_3_1002_a.sh"], "/lab_3: these files may be one student's"),
        (&["lab_3_1001_ann.sh", "lab_3_1002_bob.sh"], "/lab_3: these files may be one student's"),
    ] {
        let dir = export(&Vec::from_iter(names.iter().map(|&name| (name, RIGHT))));
        for path in ["c", "c.zip"] {
            assert_eq!(dir.fails(&format!("{GRADE} {path}"), message), "");
        }
    }
    // `--entry` hides no student.
    for names in
        [&["w/ann/a.sh", "w/bob.sh"][..], &["1/ann/a.sh", "1/bob/b.sh", "2/cy/a.sh", "2/di/b.sh"]]
    {
        let dir = export(&Vec::from_iter(names.iter().map(|&name| (name, RIGHT))));
        dir.fails(&format!("{GRADE} c --entry a.sh"), "may be a class");
    }
    let moodle =
        ["A_1", "B_2"].map(|student| format!("monday/{student}_assignsubmission_file/a.sh"));
    let files = [(&*moodle[0], RIGHT), (&moodle[1], RIGHT), ("start/a.sh", RIGHT)];
    assert_rows(&files, &["monday SKIP", "start AC"]);

    let dir = export(&[
        ("ann/1/a.sh", RIGHT),
        ("ann/2/a.sh", WRONG),
        ("bob/1/a.sh", WRONG),
        ("bob/2/a.sh", RIGHT),
    ]);
    let ran = dir.run(&format!("{GRADE} c --entry '2/*'"));
    assert_eq!(fields(&ran, &["verdict"]), ["WA", "AC"]);
}

#[test]
fn no_student_is_dropped_or_split() {
    let dir = export(&[
        (". Doe_1_assignsubmission_file/a.sh", RIGHT),
        (". Doe_1_assignsubmission_onlinetext/onlinetext.html", ""),
        (".ann/a.sh", RIGHT),
        (".bob.sh", RIGHT),
        (".git/hooks/a.sh", ""),
        (".DS_Store", ""),
        ("Roe_2_assignsubmission_file_a.sh", ". ./b.txt"),
        ("Roe_2_assignsubmission_file_b.txt", RIGHT),
        ("venv/a.sh", RIGHT),
    ]);
    dir.write("c/.ann.zip", zip(&[("a.sh", RIGHT.as_bytes())]));
    let names = [". Doe_1_assignsubmission_file", ".ann", ".bob.sh", "Roe_2", "venv"];
    for path in ["c", "c.zip"] {
        let ran = dir.run(&format!("{GRADE} {path} --feedback notes"));
        let rows = names.map(|name| format!("{path}/{name} AC"));
        assert_eq!(fields(&ran, &["submission", "verdict"]), rows);
        assert_eq!(dir.ok("ls notes | wc -l").trim(), "5");
    }
}

#[test]
fn the_files_of_canvas_are_grouped_and_get_their_names_back() {
    assert_rows(
        &[
            ("doejo_LATE_11_501_a.sh", ". ./lib_1_2.txt; . ./data-1.txt"),
            ("doejo_LATE_11_502_lib_1_2-3.txt", RIGHT),
            ("doejo_LATE_11_503_data-1.txt", ""),
            ("doejo_12_99_a.sh", RIGHT),
            ("doejo_12_100_a-1.sh", WRONG),
            ("poe_13_text.html", ""),
            ("roe_14_1_part-1.sh", RIGHT),
            ("roe_14_2_part-2.sh", WRONG),
            ("zoe_15_1_lab.sh", RIGHT),
            ("zoe_15_2_lab-2.sh", WRONG),
            ("LATE_anon_x7Yz_3_a.sh", RIGHT),
        ],
        &[
            "anon_x7Yz AC",
            "doejo_11 AC",
            "doejo_12 WA",
            "poe_13 SKIP",
            "roe_14 SKIP",
            "zoe_15 SKIP",
        ],
    );
    let dir = export(&[("doe_1_5_task-1.sh", RIGHT), ("roe_2_6_task-1-1.sh", RIGHT)]);
    dir.ok(&format!("{GRADE} c --entry task-1.sh"));
    let other = [("lab_1_2_ann.sh", RIGHT), ("lab_1_2_bob.sh", WRONG)];
    assert_rows(&other, &["lab_1_2_ann.sh AC", "lab_1_2_bob.sh WA"]);
    assert_rows(&[("submissions/doejo_11_501_a.sh", RIGHT)], &["submissions/doejo_11 AC"]);
}

#[test]
fn of_blackboards_attempts_the_last_counts() {
    assert_rows(
        &[
            ("Lab_1_j_doe_attempt_2026-03-01-09-00-00.txt", ""),
            ("Lab_1_j_doe_attempt_2026-03-01-09-00-00_old.sh", WRONG),
            ("Lab_1_j_doe_attempt_2026-03-02-08-00-00.txt", ""),
            ("Lab_1_j_doe_attempt_2026-03-02-08-00-00_a.sh", ". ./my_words.txt"),
            ("Lab_1_j_doe_attempt_2026-03-02-08-00-00_my_words.txt", RIGHT),
            ("Lab_1_jroe_attempt_2026-03-01-09-00-00.txt", ""),
        ],
        &["j_doe AC", "jroe SKIP"],
    );
}

#[test]
fn a_hand_in_may_be_a_tar() {
    let dir = export(&[("damaged.tgz", "not a tar")]);
    dir.write("w/a.sh", ". ./again");
    dir.write("w/words", RIGHT);
    dir.ok("ln -s words w/again; mkdir c/bob; tar cf c/ann.tar -C w .; tar czf c/bob/a.TGZ w");
    dir.ok("tar czf c/cy_1_2_work-1.tar.gz w");
    let ran = dir.run(&format!("{GRADE} c"));
    assert_eq!(fields(&ran, &["verdict"]), ["AC", "AC", "AC", "SKIP"]);
    assert!(ran.code == Some(1) && ran.stdout.contains("a damaged tar"), "{ran:?}");
}

#[test]
fn a_link_leads_only_to_the_students_own_files() {
    let dir = export(&[("ann/a.sh", RIGHT), ("cy/a.sh", "cat answer"), ("di/a.sh", "cat answer")]);
    dir.write("c/di/own", "7");
    dir.ok("cd c; mkdir bob; ln -s ../ann/a.sh bob; ln -s ../../s/1.out cy/answer; ln -s own di/answer");
    assert_eq!(fields(&dir.run(&format!("{GRADE} c")), &["verdict"]), ["AC", "SKIP", "RTE", "AC"]);
}

#[test]
fn one_students_files_cost_only_that_row() {
    let long = "n".repeat(65_000);
    let options = SimpleFileOptions::default();
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for name in [
        "ann/a.sh",
        "huge/a.sh",
        "huge/video",
        "maze/a.sh",
        "name/a.sh",
        &format!("name/{long}"),
        &format!("{long}/a.sh"),
        "slash/a/b.sh",
        "slash/a\\b.sh",
        "twice/a.sh",
        "twice/#.sh",
    ] {
        zip.start_file(name, options).unwrap();
        zip.write_all(RIGHT.as_bytes()).unwrap();
    }
    zip.add_symlink("copy/a.sh", "../ann/a.sh", options).unwrap();
    let dir = export(&[("ann/a.sh", RIGHT), ("huge/a.sh", RIGHT), ("maze/a.sh", RIGHT)]);
    for level in 0..30 {
        for link in ["x", "y"] {
            let (link, target) = (format!("maze/{level}/{link}"), format!("../{}", level + 1));
            zip.add_symlink(&link, &target, options).unwrap();
            dir.ok(&format!("mkdir -p c/maze/{level}; ln -s {target} c/{link}"));
        }
    }
    let mut bytes = zip.finish().unwrap().into_inner();
    for name in Vec::from_iter(memchr::memmem::find_iter(&bytes, b"twice/#")) {
        bytes[name + 6] = b'a';
    }
    // Its size, in the central directory.
    let video = memchr::memmem::rfind(&bytes, b"huge/video").unwrap();
    bytes[video - 22..][..4].copy_from_slice(&0xffff_fff0_u32.to_le_bytes());
    dir.write("c.zip", bytes);

    let ran = dir.run(&format!("{GRADE} c.zip --feedback notes"));
    let verdicts = ["AC", "SKIP", "AC", "AC", "SKIP", "AC", "SKIP", "SKIP"];
    assert_eq!(
        (fields(&ran, &["verdict"]), ran.code),
        (verdicts.map(String::from).into(), Some(1))
    );
    assert!(ran.stdout.contains("two files are named twice/a.sh"));
    let table = dir.faults(&format!("{} c.zip", GRADE.replace("--json", "")));
    assert!(table.lines().nth(1).is_some_and(|row| row.len() < 200), "the column is too wide");
    dir.ok(&format!("truncate -s 4G c/huge/video; {GRADE} c"));
}

#[test]
#[cfg(target_os = "linux")]
fn archives_count_towards_the_64_mib() {
    let mut stored = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    stored.start_file("zeros", options).unwrap();
    stored.write_all(&vec![0; 40 << 20]).unwrap();
    let stored = stored.finish().unwrap().into_inner();
    let dir = export(&[]);
    let files = [("ann/a.sh", RIGHT.as_bytes()), ("bob/a.sh", RIGHT.as_bytes())];
    dir.write("c.zip", zip(&[files[0], files[1], ("bob/1.zip", &stored), ("bob/2.zip", &stored)]));
    dir.ok("mkdir c; truncate -s 70M zeros; echo 'echo 7' | tee a.sh >c/ann.sh");
    dir.ok("tar czf c/bob.tgz a.sh zeros");
    for path in ["c", "c.zip"] {
        let ran = dir.run(&format!("{GRADE} {path}"));
        let rows = ["AC ", "SKIP a submission may have up to 2000 files and 64 MiB"];
        assert_eq!(fields(&ran, &["verdict", "detail"]), rows);
    }
}

#[test]
fn a_student_may_have_2000_folders() {
    let dir = export(&[("ann/a.sh", RIGHT), ("bob/a.sh", RIGHT)]);
    (0..40).for_each(|number| dir.write(format!("c/bob/{number}/{}a", "d/".repeat(50)), ""));
    let rows = ["AC ", "SKIP a submission may have up to 2000 folders, 64 deep"];
    assert_eq!(fields(&dir.run(&format!("{GRADE} c")), &["verdict", "detail"]), rows);
}

#[test]
fn a_program_starts_among_its_own_files() {
    let dir = export(&[
        ("ann/code/a.sh", "cat table; echo spoiled >>table"),
        ("ann/code/table", "7"),
        ("ann/report.pdf", ""),
        ("bob/src/a.sh", "cat 'data/table'"),
        ("bob/data/table", "7"),
        ("cy/a.sh", "tail -c 1 large"),
        ("di/a.sh", "cat 'too large'"),
    ]);
    dir.ok("cp s/1.in s/2.in; cp s/1.out s/2.out");
    dir.ok("truncate -s 2M c/cy/large; printf 7 >>c/cy/large; truncate -s 65M 'c/di/too large'");
    assert_eq!(fields(&dir.run(&format!("{GRADE} c")), &["verdict"]), ["AC", "AC", "AC", "SKIP"]);
    assert_eq!(dir.read("c/ann/code/table"), "7");
}

#[test]
fn what_vici_cannot_build_or_run_is_skipped() {
    let deep = format!("a2/{}a.sh", "d/".repeat(64));
    let mut files = vec![
        ("a/Makefile", ""),
        ("a/a.c", "int main() { return FLAG; }"),
        ("a1/main.sh", ""),
        ("a1/Work.kt", ""),
        (&deep, ""),
        ("b/Cargo.toml", ""),
        ("b/src/lib.rs", "pub const N: u8 = 7;"),
        ("b/src/main.rs", "fn main() { print!(\"{}\", b::N) }"),
    ];
    let mut reasons = vec![
        "without Makefile it does not",
        "the work may be Work.kt",
        "64 deep",
        "without Cargo.toml it does not",
    ];
    if has("Python", "python3") {
        files.extend([
            ("c/app/__init__.py", ""),
            ("c/app/__main__.py", "from . import words"),
            ("d/a.py", "import not_installed"),
            ("d/requirements.txt", ""),
            ("e/a.py", "import multiprocessing\nmultiprocessing.Lock()"),
        ]);
        reasons.extend([
            "relative imports",
            "nothing from requirements.txt",
            "needs shared memory",
        ]);
    }
    let rows = fields(&export(&files).run(&format!("{GRADE} c")), &["verdict", "detail"]);
    assert_eq!(rows.len(), reasons.len());
    for (row, reason) in rows.iter().zip(reasons) {
        assert!(row.starts_with("SKIP") && row.contains(reason), "{row}");
    }
}
