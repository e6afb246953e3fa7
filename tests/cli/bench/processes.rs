//! `vici bench` on whole processes: a user's programs, and `--io`.

use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json as value};

use super::{each, measured};
use crate::support::{Scratch, TIE, eventually, has, json};

const ROT13: &str = "tr A-Za-z N-ZA-Mn-za-m";
const SMALL: &str = "--size 4KiB -j1";

/// Prints each fight's verdict.
const FIGHTS: &str = "
import sys
words = iter(sys.stdin.read().split())
for rounds in map(int, words):
    health = [int(next(words))] * 2
    actions = [(next(words), int(next(words))) for _ in range(2 * rounds)]
    turns = [turn for pair in zip(actions[:rounds], actions[rounds:]) for turn in pair]
    kinds = ['', *(kind for kind, _ in turns), '']
    for at, (kind, damage) in enumerate(turns):
        if kind == 'A' and kinds[at] != 'D': health[1 - at % 2] -= damage
        if kind == 'D' and kinds[at + 2] != 'A': health[at % 2] -= damage
        if min(health) <= 0: break
    print('VICTORY' if health[1] <= 0 else 'DEFEAT' if health[0] <= 0 else 'TIE')
";

/// Each table as its route and the names of its rows.
fn tables(report: &Value) -> Vec<String> {
    let line = |table: &Value| format!("{}: {}", table["route"], each(&table["rows"], "name"));
    let lines = report["tables"].as_array().unwrap().iter().map(line);
    lines.map(|line| line.replace('"', "")).collect()
}

#[test]
fn a_command_is_timed_in_turns_with_vici() {
    let dir = Scratch::new();
    let (report, _) = measured(&dir, &format!("vici bench text {SMALL}"), &format!("-- {ROT13}"));
    assert_eq!(tables(&report), [format!("to the null device: [cat,{ROT13},1 thread]")]);
    let rows = &report["tables"][0]["rows"];
    assert_eq!(each(rows, "kind"), value!(["tool", "program", "threads"]));
    let counts: Vec<_> = (0..3).map(|row| rows[row]["samples"].as_array().unwrap().len()).collect();
    assert!(counts[0] >= 7 && counts == [counts[0]; 3], "{counts:?}");

    dir.write("saved", report.to_string());
    let shown = dir.run("vici bench --load saved --chart chart.svg").stdout;
    assert!(shown.contains("ms  peak MiB\ntools:\n  cat "), "{shown}");
    assert!(shown.ends_with(&format!("x the speed of {ROT13}.\n")), "{shown}");
    let chart = dir.read("chart.svg");
    assert!(chart.contains("text, to the null device<") && chart.contains(" ms, "), "{chart}");
}

#[test]
fn sources_are_built_and_have_their_own_peak_memory() {
    if !has("a source in a benchmark", "python3") {
        return;
    }
    let fat = format!("ballast = b'x' * (100 << 20){FIGHTS}");
    let dir = Scratch::with(&[("lean.py", FIGHTS), ("fat.py", &fat)]);
    let programs = "--program lean.py --program fat.py --program lean.py";
    let (report, _) = measured(&dir, &format!("vici bench tiny {SMALL}"), programs);
    assert_eq!(tables(&report), ["to the null device: [wc -l,lean.py,fat.py,1 thread]"]);
    let [lean, fat] = [1, 2].map(|row| &report["tables"][0]["rows"][row]["peak_memory"]);
    assert!(lean["bytes"].as_u64() < Some(100 << 20), "{lean}");
    assert!(fat["bytes"].as_u64() > Some(100 << 20) && fat["is_upper_bound"] == false, "{fat}");
}

#[test]
fn a_source_in_an_added_language_is_built_once() {
    let table = "[shell]\nextensions = ['sh']\ncompile = ['sh', '-c', 'echo >>$BUILDS']\n\
                 run = ['sh', '{source}']";
    let dir = Scratch::with(&[("shell.toml", table), ("mine.sh", ROT13)]);
    let command = format!("BUILDS=$PWD/builds vici bench text --io pipe {SMALL}");
    let (report, _) = measured(&dir, &command, "--program mine.sh --languages shell.toml");
    assert_eq!(
        tables(&report),
        ["from a pipe: [cat,mine.sh,1 thread]", "to a pipe: [cat,mine.sh,1 thread]"]
    );
    assert_eq!(dir.read("builds"), "\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_program_is_stopped_after_ten_minutes() {
    if !has("the time limit of a benchmark", "faketime") {
        return;
    }
    // Only vici's clock is fast.
    let fast = format!("faketime -f '+0 x500' vici bench text {SMALL}");
    let ran = Scratch::new().run(&format!("{fast} -- env -u LD_PRELOAD sleep 20"));
    assert!(ran.code == Some(1) && ran.stderr.contains("stopped after 600 s"), "{ran:#?}");
}

#[test]
fn a_program_gets_fewer_cases_by_default() {
    let size = |arguments| Scratch::new().ok(&format!("vici bench --list tiny {arguments}"));
    assert!(size("--io null").contains(" 256 MB "));
    assert!(size("--io null -- cat").contains(" 32 MB "));
}

#[test]
fn a_wrong_program_is_a_fault_and_is_not_timed() {
    let dir = Scratch::with(&[
        ("text", "Veni,\nvidi, vici\n"),
        ("fights", &TIE.repeat(2)),
        ("cases", "1 AB\n4 a  B\n"),
        ("broken.c", "int main( {"),
        ("piped", &format!("[ -p /dev/stdout ] || exit 0; {ROT13}")),
    ]);
    for (arguments, message) in [
        (
            "text -- tr A-Za-u N-ZA-Mn-za-h",
            r#"line 2, column 1: expected "ivqv, ivpv\n", found "vv"#,
        ),
        ("text -- printf Irav", r#"line 1, column 5: expected ",\nivqv, ivpv\n", found nothing"#),
        ("fights -- echo TIE DEFEAT", r#"answer 2: expected "TIE", found "DEFEAT""#),
        ("cases -- printf 'BC\\ne F\\n'", r#"answer 2: expected "e  F", found "e F""#),
        ("text -- false", "false: exit status: 1"),
        ("text --io file -- yes", "yes: stopped after"),
        ("text --program broken.c", "broken.c: "),
        ("text -- sh piped", "wrong answer when its output is not a pipe: line 1, column 1"),
        ("text --io file -- sh piped", "wrong answer when its output is not a pipe"),
    ] {
        let ran = dir.run(&format!("vici bench --input {arguments}"));
        assert!(ran.code == Some(1) && ran.stderr.contains(message), "{arguments}: {ran:#?}");
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn a_file_that_is_not_text_is_shifted_as_bytes() {
    let dir = Scratch::new();
    dir.ok("echo Veni | gzip | gzip >twice");
    let command = "LC_ALL=C vici bench --input twice --io null place 'from gzip' -j1";
    let (report, _) = measured(&dir, command, &format!("-- {ROT13}"));
    assert_eq!(tables(&report).len(), 3);
    dir.fails("vici bench --input twice --io 'to gzip'", "the input is compressed twice");
}

#[test]
fn a_program_gets_a_batch_with_no_bom_and_no_count() {
    let dir = Scratch::with(&[("fights", &format!("\u{feff}1\n{TIE}"))]);
    measured(&dir, "vici bench --input fights -j1", "-- sh -c 'cat >given; echo TIE'");
    assert_eq!(dir.read("given"), TIE);
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_holds_the_pipe_is_not_waited_for() {
    // It lives for as long as the test's folder.
    let child = "setsid sh -c 'touch left; while [ -e $PWD/mine ]; do sleep 1; done' &";
    let mine = format!("{child}\nuntil rm left 2>/dev/null; do sleep 0.01; done\n{ROT13}");
    let dir = Scratch::with(&[("mine", &mine)]);
    measured(&dir, &format!("timeout 60 vici bench text --io 'to a pipe' {SMALL}"), "-- sh mine");
}

#[test]
fn a_baseline_from_a_chosen_folder_needs_a_folder_again() {
    let dir = Scratch::with(&[("disk/mine", "")]);
    let (old, _) = measured(&dir, &format!("vici bench text file --io=disk {SMALL}"), "");
    dir.write("old", old.to_string());
    dir.fails("vici bench --baseline old", "the baseline measured an --io=FOLDER");
    let (new, _) = measured(&dir, "vici bench --baseline old --io=disk", "");
    assert_eq!(tables(&new), tables(&old));
}

#[test]
fn a_chart_gives_each_program_its_whole_name_and_each_curve_a_colour() {
    let names = ["solutions/alice/main.py", "solutions/carol/main.py"];
    let dir = Scratch::new();
    let command = "vici bench text --size 1K,2K -j1";
    let (mut report, _) = measured(&dir, command, &format!("-- {ROT13}"));
    for table in report["tables"].as_array_mut().unwrap() {
        for (row, name) in names.iter().enumerate() {
            table["rows"][row]["name"] = value!(name);
            table["rows"][row]["kind"] = value!("program");
        }
    }
    dir.write("curves", report.to_string());
    report["tables"].as_array_mut().unwrap().pop();
    dir.write("bars", report.to_string());
    for saved in ["bars", "curves"] {
        dir.run(&format!("vici bench --load {saved} --chart chart.svg"));
        let chart = dir.read("chart.svg");
        assert!(names.iter().all(|name| chart.contains(&format!(">{name}<"))), "{chart}");
    }
    let curves = dir.read("chart.svg");
    assert!(curves.contains("#2da44e") && curves.contains("#e5534b"), "{curves}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_input_does_not_count_as_a_programs_memory() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 80M -o text");
    let (report, _) = measured(&dir, "vici bench --input text -j1", &format!("-- {ROT13}"));
    let peak = &report["tables"][0]["rows"][1]["peak_memory"];
    assert!(peak["bytes"].as_u64().unwrap() < 60_000_000, "{peak}");
}

#[test]
fn without_io_a_programs_input_is_in_the_temporary_folder() {
    let dir = Scratch::with(&[("tmp/mine", "")]);
    let spy = format!("-- sh -c 'find {} -size 4096c >>seen; {ROT13}'", dir.path("tmp").display());
    measured(&dir, &format!("TMPDIR=$PWD/tmp vici bench text {SMALL}"), &spy);
    assert!(dir.read("seen").contains("text-4096"));
    assert_eq!(dir.ok("ls -A tmp"), "mine\n");
}

#[test]
fn a_programs_name_is_escaped() {
    let ran = Scratch::new().run(&format!("vici bench text {SMALL} -- sh -c '{ROT13}' $'\\e[2J'"));
    assert!(ran.stdout.contains(r"\u{1b}[2J") && !ran.stdout.contains('\x1b'), "{ran:#?}");
}

#[test]
fn what_cannot_be_run_is_refused() {
    let dir = Scratch::with(&[("a.py", "")]);
    for (arguments, message) in [
        ("-- cat", "a program does one job"),
        ("text --size 1K -- no-such-program", "no-such-program: cannot run"),
        ("text --size 1K --program missing.c", "missing.c: "),
        ("text --io gzip -- cat", "a program runs only to the null device"),
        ("pipe", "\"pipe\" is a route, so add --io"),
        ("text cat --io", "is called \"cat\""),
        ("--io /tmp", "--io=FOLDER names a folder"),
        ("--io=missing", "missing: cannot make a folder"),
        ("tiny --io gzip", "nothing to measure"),
        ("text --program a.py --chart a.py", "would replace an input"),
        ("text --chart a.py -- python3 a.py", "would replace an input"),
    ] {
        assert_eq!(dir.fails(&format!("vici bench {arguments}"), message), "");
    }
}

#[test]
fn io_takes_every_route_and_leaves_nothing() {
    if !["gzip", "zstd", "xz", "bzip2"].iter().all(|tool| has("every route", tool)) {
        return;
    }
    let dir = Scratch::new();
    dir.ok("mkdir bin; ln -s $(which cat cp dd wc gzip zstd xz bzip2) bin");
    let command = format!("PATH=$PWD/bin $(which vici) bench text tiny short --io {SMALL}");
    let (report, said) = measured(&dir, &command, "");
    assert!(!said.contains("left out"), "{said}");
    assert_eq!(
        tables(&report),
        [
            "to the null device: [cat,1 thread,no-mmap -j1]",
            "to a new file: [cp,1 thread,no-mmap -j1]",
            "in place: [dd bs=1024k conv=fsync,1 thread]",
            "from a pipe: [cat,1 thread]",
            "to a pipe: [cat,1 thread]",
            "to gzip: [gzip -c,1 thread]",
            "from gzip: [gzip -dc,1 thread]",
            "to zstd: [zstd -T0 -c,1 thread]",
            "from zstd: [zstd -dc,1 thread]",
            "to xz: [xz -T0 -c,1 thread]",
            "from xz: [xz -T0 -dc,1 thread]",
            "to bzip2: [bzip2 -c,1 thread]",
            "from bzip2: [bzip2 -dc,1 thread]",
            "to the null device: [wc -l,1 thread,no-mmap -j1]",
            "from a pipe: [wc -l,1 thread]",
            "to the null device: [wc -l,1 thread,no-mmap -j1]",
            "from a pipe: [wc -l,1 thread]",
        ]
    );
    assert_eq!(dir.names(), ["bin"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_program_gets_the_streams_of_its_route() {
    let spy = format!("echo $(stat -Lc %F /proc/$$/fd/[01]) >>seen; exec {ROT13}");
    let dir = Scratch::with(&[("spy", &spy)]);
    for (route, streams) in [
        ("null", "regular file character special file"),
        ("'to a new file'", "regular file regular empty file"),
        ("'from a pipe'", "fifo character special file"),
        ("'to a pipe'", "regular file fifo"),
    ] {
        measured(&dir, &format!("vici bench text --io {route} {SMALL}"), "-- sh spy");
        assert_eq!(dir.ok("tail -1 seen").trim(), streams);
    }
}

#[test]
fn a_tool_that_is_missing_or_wrong_is_left_out() {
    let dir = Scratch::with(&[("bin/gzip", "#!/bin/sh\nexit 3\n"), ("bin/igzip", "#!/bin/sh\n")]);
    dir.ok("chmod +x bin/*");
    let command = format!("PATH=$PWD/bin $(which vici) bench text --io 'from gzip' {SMALL}");
    let (report, said) = measured(&dir, &command, "");
    assert_eq!(tables(&report), ["from gzip: [1 thread]"]);
    assert!(said.contains("left out gzip -dc, from gzip: exit status: 3"), "{said}");
    assert!(said.contains("left out igzip -dc, from gzip: wrong answer"), "{said}");
}

#[test]
fn a_compressed_input_comes_from_the_formats_own_tool() {
    // This gzip stores a name in the header, and this igzip keeps what it is given.
    let gzip = "#!/bin/sh\nPATH=${PATH#*:}\n[ $1 = -dc ] && exec gzip -dc\n\
                cat >by-the-tool\ngzip -c by-the-tool";
    let igzip = "#!/bin/sh\ntee given | gzip -dc";
    let dir = Scratch::with(&[("bin/gzip", gzip), ("bin/igzip", igzip)]);
    dir.ok("chmod +x bin/*");
    measured(&dir, &format!("PATH=$PWD/bin:$PATH vici bench text --io 'from gzip' {SMALL}"), "");
    dir.ok("grep -qa by-the-tool given");
}

#[test]
fn a_compressed_route_takes_less_unless_it_is_named() {
    let dir = Scratch::new();
    let sizes =
        |filter| dir.ok(&format!("vici bench text --io --list {filter} | cut -c30-36 | xargs"));
    assert!(sizes("").ends_with("256 MB 32 MB 32 MB 32 MB 32 MB 4 MB 4 MB 4 MB 4 MB\n"));
    assert_eq!(sizes("xz --size 1G"), "1 GB 1 GB\n");
}

#[test]
fn an_interrupt_removes_the_files_from_the_chosen_folder() {
    let dir = Scratch::with(&[("disk/mine", ""), ("slow", "touch started; sleep 60")]);
    let mut bench = dir.start(&format!("vici bench text --io=disk {SMALL} -- sh slow"));
    eventually(|| dir.path("started").exists().then_some(()));
    assert_eq!(dir.ok("find disk -type f -size +0 | wc -l").trim(), "1");
    bench.signal("INT");
    assert_eq!(bench.exit().0.signal(), Some(2));
    assert_eq!(dir.ok("ls -A disk"), "mine\n");
}

#[test]
fn a_baseline_judges_a_program_but_never_runs_one() {
    let dir = Scratch::with(&[("mine", &format!("touch ran; {ROT13}"))]);
    let (mut old, _) = measured(&dir, &format!("vici bench text --io pipe {SMALL}"), "-- sh mine");
    dir.write("old", old.to_string());
    dir.ok("rm ran");
    dir.fails("vici bench --baseline old", "the baseline measured \"sh mine\"; give it again");
    assert!(!dir.path("ran").exists());

    let (new, _) = measured(&dir, "vici bench --baseline old", "-- sh mine");
    assert_eq!(tables(&new), tables(&old));
    let changes = each(&new["tables"][1]["rows"], "change");
    let verdicts = each(&changes, "verdict");
    assert!(verdicts[0].is_null() && verdicts[1].is_string() && verdicts[2].is_string());

    dir.write("renamed", old.to_string().replace("sh mine", "sh ./mine"));
    let gate = "vici bench --load renamed --baseline old --threshold 10";
    dir.fails(gate, "\"sh ./mine\" is not in the baseline, so it was not checked");

    old["tables"][1]["rows"][1]["gb_per_s"] = value!(1000);
    dir.write("target", old.to_string());
    let ran = dir.run("vici bench --load old --baseline target --threshold 10 --json");
    assert_eq!(ran.code, Some(1), "{ran:#?}");
    assert_eq!(json(&ran.stdout)["tables"][1]["rows"][1]["change"]["verdict"], "slower");
}
