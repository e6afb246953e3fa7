//! What the judge's tests share.

use std::io::Write;

use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::{Ran, Scratch, TIE, eventually, json};

/// A table that makes a language of the shell, which needs no compiler. It may run `$VICI`.
pub const SHELL: &str = concat!(
    "[sh]\nextensions = ['sh']\nrun = ['sh', '{source}']\nread = ['",
    env!("CARGO_BIN_EXE_vici"),
    "']\nenv.VICI = '",
    env!("CARGO_BIN_EXE_vici"),
    "'\n",
);

/// A shell program for cases whose input is their number from 1, and whose answer is `ok`. It gets
/// the verdict that starts with the case's letter of `marks`, and notes the case in `$LOG`.
pub fn scripted(marks: &str) -> String {
    format!(
        "read number; echo $number >>${{LOG:-/dev/null}}
        case $(echo {marks} | cut -c$number) in A) echo ok;; R) exit 1;; T) exec sleep 600;; esac"
    )
}

/// A C program that uses `seconds` of CPU time, and then prints `ok`.
pub fn burner(seconds: f64) -> String {
    format!(
        "#include <stdio.h>\n#include <time.h>
        int main(void) {{ while (clock() < {seconds} * CLOCKS_PER_SEC); puts(\"ok\"); }}"
    )
}

/// The first line of a `problem.yaml` in the format 2025-09.
pub const NEW: &str = "problem_format_version: 2025-09\n";

/// The Kattis package `s` with one case, whose input is `1` and whose answer is `ok`, and `files` in it.
/// The table `l.toml` is beside it.
pub fn kattis(config: &str, files: &[(&str, &str)]) -> Scratch {
    let dir = Scratch::with(&[("l.toml", SHELL), ("s/problem.yaml", config)]);
    let case = [("data/secret/1.in", "1\n"), ("data/secret/1.ans", "ok\n")];
    case.iter().chain(files).for_each(|(name, text)| dir.write(format!("s/{name}"), text));
    dir
}

/// The folder `folder` of `dir` as `folder.zip`.
pub fn zip_folder(dir: &Scratch, folder: &str) {
    let names = dir.ok(&format!("find {folder} -type f"));
    let texts = Vec::from_iter(names.lines().map(|name| (name, dir.read(name))));
    let files = Vec::from_iter(texts.iter().map(|(name, text)| (*name, text.as_bytes())));
    dir.write(format!("{folder}.zip"), zip(&files));
}

/// Grades `programs`, which are shell scripts, on the set `s`.
pub fn grade_scripts(dir: &Scratch, flags: &str, programs: &[&str]) -> Ran {
    dir.run("rm -r c");
    for (number, program) in programs.iter().enumerate() {
        dir.write(format!("c/{number}.sh"), program);
    }
    dir.run(&format!("vici judge grade any c --set s --languages l.toml --json {flags}"))
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Runs `script`, and leaves out of its stderr the line that says which rules are in use.
pub fn run_by_rules(dir: &Scratch, script: &str) -> Ran {
    let mut ran = dir.run(script);
    let others = ran.stderr.split_inclusive('\n').filter(|line| !line.contains(": rules of "));
    ran.stderr = others.collect();
    ran
}

/// For each row of the JSON that `ran` printed, the values of `fields` with spaces between them.
#[track_caller]
pub fn fields(ran: &Ran, fields: &[&str]) -> Vec<String> {
    assert!(!ran.stdout.is_empty(), "{ran:?}");
    let report = json(&ran.stdout);
    let rows = report.get("submissions").unwrap_or(&report["cases"]).as_array().unwrap();
    let text = |value: &serde_json::Value| value.as_str().map_or(value.to_string(), String::from);
    let row = |row: &serde_json::Value| Vec::from_iter(fields.iter().map(|&key| text(&row[key])));
    rows.iter().map(|one| row(one).join(" ")).collect()
}

pub fn one_case() -> Scratch {
    Scratch::with(&[("s/1.in", TIE), ("s/1.out", "TIE\n")])
}

/// Waits for the process whose number is in `file` to die.
pub fn assert_dies(dir: &Scratch, file: &str) {
    let pid = dir.read(file);
    eventually(|| {
        matches!(
            dir.run(&format!("ps -o stat= -p {pid}")).stdout.trim().chars().next(),
            None | Some('Z')
        )
        .then_some(())
    });
}
