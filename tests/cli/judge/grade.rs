//! `judge grade`, on submissions in the shell's language.

use super::support::SHELL;
use crate::support::{DEFEAT, Scratch, TIE, json};

const GRADE: &str = "vici judge grade conquest --set s --languages l.toml --time-limit 60";
const RIGHT: &str = "$VICI conquest";

fn class(submissions: &[(&str, &str)]) -> Scratch {
    let dir = Scratch::with(submissions);
    for (name, text) in [
        ("s/1.in", TIE),
        ("s/1.out", "TIE"),
        ("s/2.in", DEFEAT),
        ("s/2.out", "DEFEAT"),
        ("l.toml", SHELL),
    ] {
        dir.write(name, text);
    }
    dir
}

/// The first five columns, after the heading.
fn rows(csv: &str) -> Vec<String> {
    assert!(csv.starts_with("submission,language,verdict,passed,total,"), "{csv}");
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records();
    records.map(|record| Vec::from_iter(record.unwrap().iter().take(5)).join("|")).collect()
}

#[test]
fn each_submission_gets_a_row_whatever_the_others_do() {
    let dir = class(&[
        ("c/10.sh", RIGHT),
        ("c/9.sh", "echo TIE"),
        ("c/first.sh", "read n h; [ $n = 2 ] && exit 1; echo WRONG"),
        ("c/flood.sh", "yes"),
        ("c/notes.txt", ""),
        ("c/typo.c", "int main( {"),
        ("c/x.far", ""),
        ("c/.hidden.sh", ""),
        ("c/__pycache__/a.pyc", ""),
    ]);
    dir.write("l.toml", format!("{SHELL}[far]\nextensions = ['far']\nrun = ['not-installed']"));
    for threads in [1, 5] {
        assert_eq!(
            rows(&dir.faults(&format!("{GRADE} c c/9.sh --csv -j{threads}"))),
            [
                "c/9.sh|sh|WA|1|2",
                "c/10.sh|sh|AC|2|2",
                "c/first.sh|sh|RTE|0|2",
                "c/flood.sh|sh|OLE|0|2",
                "c/notes.txt||SKIP|0|2",
                "c/typo.c|c|CE|0|2",
                "c/x.far|far|SKIP|0|2",
            ]
        );
    }
    let table = dir.faults(&format!("{GRADE} c"));
    for text in [
        " MB  .W\n",
        " MB  RW\n",
        "no language is known for .txt",
        "not-installed is not installed",
        "\nc/9.sh: WA on 2.in: expected \"DEFEAT\", found \"TIE\"\n",
        "\n7 submissions: 1 AC, 1 WA, 1 RTE, 1 OLE, 1 CE, 2 SKIP; 6 not as expected\n",
    ] {
        assert!(table.contains(text), "{text}: {table}");
    }
    let ran = dir.fails(&format!("{GRADE} missing.sh c/10.sh --csv"), "missing.sh: No such file");
    assert_eq!(rows(&ran), ["missing.sh|sh|SKIP|0|2", "c/10.sh|sh|AC|2|2"]);
}

#[test]
fn a_folder_names_the_verdict_that_it_expects() {
    let dir = class(&[
        ("c/accepted/a.sh", RIGHT),
        ("c/wrong_answer/deep/a.sh", "echo TIE"),
        ("c/wrong_answer/accepted/a.sh", RIGHT),
        ("c/run_time_error/a.sh", "exit 1"),
        ("c/compile_error/a.c", "x"),
        ("c/README", ""),
        ("t/time_limit_exceeded/a.sh", "sleep 600"),
    ]);
    assert!(dir.ok(&format!("{GRADE} c --exclude README")).ends_with("; all as expected\n"));
    dir.ok("cd c/run_time_error && vici judge grade conquest a.sh --set ../../s --languages ../../l.toml --time-limit 60");
    dir.ok("vici judge grade conquest t --set s --languages l.toml --time-limit 0.1");
    dir.write("c/wrong_answer/deep/a.sh", RIGHT);
    assert!(
        dir.faults(&format!("{GRADE} c/wrong_answer")).contains("a.sh: it is filed under WA\n")
    );
    dir.fails(&format!("{GRADE} c --exclude '*'"), "no submission was found");
    dir.fails("vici judge grade conquest c --set t", "no cases");
}

#[test]
fn each_run_has_a_folder_of_its_own_and_nothing_is_left_behind() {
    let tidy = "[ $(ls -A | wc -l) = 1 ] && touch litter && $VICI conquest";
    let dir = class(&[("c/a.sh", tidy), ("c/b.sh", tidy)]);
    dir.ok(&format!("mkdir tmp && TMPDIR=tmp {GRADE} c && rmdir tmp"));
    assert_eq!(dir.names(), ["c", "l.toml", "s"]);
}

#[test]
fn a_slow_run_holds_up_no_other() {
    // The first run ends only when the other thread has done every run after it.
    let dir = class(&[("c/a.sh", "until [ -e \"$MARK\" ]; do sleep 0.01; done; $VICI conquest")]);
    (0..30).for_each(|number| dir.write(format!("c/b{number}.sh"), RIGHT));
    dir.write("c/z.sh", "touch \"$MARK\"; $VICI conquest");
    dir.ok(&format!("VICI=vici MARK=$PWD/mark {GRADE} c -j2 --no-sandbox"));

    // Under `test`, it is the first case that waits for the last.
    for number in 1..=30 {
        dir.write(format!("t/{number}.in"), number.to_string());
        dir.write(format!("t/{number}.out"), "");
    }
    dir.write("a", "n=$(cat); touch $n; until [ $n != 1 -o -e 30 ]; do sleep 0.01; done");
    dir.ok("vici judge test any --set t --time-limit 60 -j2 -- sh a");
}

#[test]
fn names_stay_text() {
    let dir = class(&[("c/=1+1.sh", RIGHT), ("c/@a,\"b\".sh", RIGHT), ("c/e\x1b[2J\n.sh", RIGHT)]);
    let grade =
        "cd c; vici judge grade conquest * --set ../s --languages ../l.toml --time-limit 60";
    let mut rows = rows(&dir.ok(&format!("{grade} --csv")));
    rows.sort();
    assert_eq!(
        rows,
        ["'=1+1.sh|sh|AC|2|2", "'@a,\"b\".sh|sh|AC|2|2", "e\\u{1b}[2J\\n.sh|sh|AC|2|2"]
    );
    assert!(!dir.ok(grade).contains('\x1b'));
}

#[test]
fn json_has_every_case_and_shrink_adds_the_minimal_one() {
    let dir = class(&[("c/a.sh", RIGHT), ("c/b.sh", "echo TIE")]);
    let report = json(&dir.faults(&format!("{GRADE} c --json --shrink")));
    let [right, wrong] = [0, 1].map(|at| &report["submissions"][at]);
    assert!(report["version"] == 1 && report["ok"] == false && report["counts"]["WA"] == 1);
    assert!(right["counterexample"].is_null() && right["cases"][1]["cpu_seconds"].is_f64());
    assert!(wrong["cases"][0]["verdict"] == "AC" && wrong["cases"][1]["name"] == "2.in");
    assert_eq!(wrong["counterexample"]["input"], "1 1\nA 1\nA 0\n");
    assert!(dir.faults(&format!("{GRADE} c --csv --shrink")).ends_with(",1 1\\nA 1\\nA 0\\n,,\n"));
    assert!(
        dir.faults(&format!("{GRADE} c --shrink"))
            .contains("c/b.sh: The wrong answer on 2.in shrinks")
    );
}

#[test]
fn a_long_set_has_a_short_strip() {
    let dir = class(&[("a.sh", "echo TIE")]);
    for number in 3..=120 {
        dir.write(format!("s/{number}.in"), TIE);
        dir.write(format!("s/{number}.out"), "TIE");
    }
    assert!(dir.faults(&format!("{GRADE} a.sh")).contains(&format!("  W{}\n", ".".repeat(59))));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_a_progress_bar() {
    let dir = class(&[("a.sh", "sleep 0.3; $VICI conquest")]);
    assert!(
        dir.ok(&format!("script -qec '{GRADE} a.sh -j1' /dev/null")).contains("/3 builds and runs")
    );
}
