//! `vici bench`. No test depends on a speed: verdicts come from reports that are made up here.

#[cfg(unix)]
mod processes;

use serde_json::{Value, json as value};

use crate::support::{DEFEAT, Scratch, TIE, json, utf16};

/// As the first release wrote it.
const FIRST_FORMAT: &str = r#"{"version":"0.1.0","simd":"sse2","threads":4,"memory_gb_per_s":30.5,
"memory_spread":1.5,"tables":[{"job":"conquest","workload":"tiny cases","bytes":41234567,
"baseline":"plain solver","limit":"memory","rows":[
{"name":"plain solver","gb_per_s":0.5,"spread":0.01,"speed_up":1.0,"share_of_limit":0.016},
{"name":"scalar","gb_per_s":0.4,"spread":0.01,"speed_up":0.8,"share_of_limit":0.013},
{"name":"4 threads","gb_per_s":6.0,"spread":0.1,"speed_up":12.0,"share_of_limit":0.197}]}]}"#;

/// A table with these speeds for the plain solver, one thread and two.
fn table(bytes: u64, speeds: [f64; 3]) -> Value {
    let rows =
        [("plain solver", "baseline", 1), ("1 thread", "threads", 1), ("2 threads", "threads", 2)];
    let row = |((name, kind, threads), speed): ((&str, &str, u8), f64)| {
        value!({
            "name": name, "kind": kind, "threads": threads, "gb_per_s": speed, "spread": 0.0,
            "speed_up": speed / speeds[0], "share_of_limit": speed / 20.0,
            "samples": vec![value!({ "gb_per_s": speed, "gauge": 50.0 }); 9],
        })
    };
    value!({
        "job": "conquest", "workload": "tiny cases", "bytes": bytes, "baseline": "plain solver",
        "limit": "2 readers", "limit_gb_per_s": 20.0,
        "rows": rows.into_iter().zip(speeds).map(row).collect::<Vec<_>>(),
    })
}

fn report(tables: &[Value]) -> String {
    let machine = value!({
        "processor": "Abacus", "caches": [{ "level": 1, "bytes": 32768 }], "cores": 2,
        "system": "Linux", "compiler": "rustc 1.89.0", "build": "release",
    });
    let report = value!({
        "format": 2, "version": "1.0.0", "simd": "avx2", "threads": 2, "memory_gb_per_s": 20.0,
        "memory_spread": 0.5, "machine": machine, "tables": tables,
    });
    report.to_string()
}

fn one_table(speeds: [f64; 3]) -> String {
    report(&[table(8_000_000, speeds)])
}

/// A folder with the report `old`, and `new` with these speeds.
fn old_and_new(speeds: [f64; 3]) -> Scratch {
    Scratch::with(&[("old", &one_table([0.5, 2.0, 4.0])), ("new", &one_table(speeds))])
}

/// The report of a real run, and what that said on stderr. `--json` goes before the `last` arguments.
#[track_caller]
fn measured(dir: &Scratch, script: &str, last: &str) -> (Value, String) {
    let ran = dir.run(&format!("{script} --json {last}"));
    assert_eq!(ran.code, Some(0), "{ran:#?}");
    (json(&ran.stdout), ran.stderr)
}

fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn filters_pick_jobs_workloads_and_contenders() {
    let dir = Scratch::new();
    let picked = |filters| dir.ok(&format!("vici bench --list {filters} | cut -c-36 | xargs"));
    assert_eq!(picked("caesar"), "caesar text 256 KiB caesar text 256 MB\n");
    assert_eq!(picked("cases Wide"), "conquest wide cases 8 MB cases short Caesar cases 8 MB\n");
    assert_eq!(
        picked("conquest 'tiny cases' --size 1M,4KiB,1M"),
        "conquest tiny cases 4 KiB conquest tiny cases 1 MB\n"
    );
    assert!(picked("").contains("Measured only when named: conquest long"));
    assert!(
        dir.ok("vici bench --list tiny scalar threads --threads 3,1")
            .ends_with("  plain solver, scalar, 1 thread, 3 threads, 1 reader, 3 readers\n")
    );
}

#[test]
fn help_and_the_list_describe_every_workload() {
    let dir = Scratch::new();
    let list = dir.ok("vici bench --list");
    let help = dir.ok("vici bench --help");
    let tables: Vec<_> = list.lines().filter(|line| line.contains("B  ")).collect();
    assert!(tables.len() >= 9, "{list}");
    for table in tables {
        let workload = table.split_whitespace().nth(1).unwrap();
        let line = list.lines().find(|line| line.starts_with(&format!("    {workload}  ")));
        assert!(line.is_some_and(|line| help.contains(line)), "{workload}: {list}{help}");
    }
}

#[test]
fn help_and_the_list_describe_every_contender() {
    let dir = Scratch::new();
    let list = dir.ok("vici bench --list --threads 1,4");
    let (tables, legend) = list.split_once("\nContenders:\n").unwrap();
    let help = dir.ok("vici bench --help");
    let lists = tables.lines().filter_map(|line| line.rsplit_once("B  "));
    let names: Vec<_> = lists.flat_map(|(_, names)| names.split(", ")).collect();
    assert!(names.contains(&"doubled") && names.contains(&"4 readers"), "{list}");
    for name in names {
        let name = match name.split_once(' ') {
            Some(("1" | "4", noun)) => format!("N {}s", noun.trim_end_matches('s')),
            _ => name.into(),
        };
        let line = legend.lines().find(|line| line.starts_with(&format!("    {name}  ")));
        assert!(line.is_some_and(|line| help.contains(line)), "{name}: {list}{help}");
    }
    assert!(help.contains("    neon  ") && help.contains("    avx512  "), "{help}");
}

#[test]
fn the_legend_of_a_list_has_only_its_contenders() {
    let names = Scratch::new()
        .ok("vici bench --list plain | sed -n '/^Contenders/,$p' | cut -c-16 | xargs");
    assert_eq!(names, "Contenders: baselines: plain solver limits: N readers\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_narrowed_list_has_a_legend_only_on_a_terminal() {
    let dir = Scratch::new();
    assert!(dir.ok("script -qec 'vici bench --list tiny' /dev/null").contains("Contenders:"));
    assert_eq!(dir.ok("vici bench --list tiny").lines().count(), 1);
}

/// The lines under the column headings of a table with these rows. Its limit is 50 GB/s.
fn lines_under_headings(baseline: &str, rows: &[(&str, &str, f64)]) -> Vec<String> {
    let row = |&(name, kind, speed): &(&str, &str, f64)| {
        value!({
            "name": name, "kind": kind, "threads": 1, "gb_per_s": speed, "spread": 0.0,
            "speed_up": 1.0, "share_of_limit": speed / 50.0,
        })
    };
    let mut table = table(1000, [1.0; 3]);
    table["baseline"] = baseline.into();
    table["rows"] = rows.iter().map(row).collect();
    let shown = Scratch::with(&[("saved", &report(&[table]))]).ok("vici bench --load saved");
    let lines = shown.lines().skip_while(|line| !line.ends_with("2 readers")).skip(1);
    // A row is cut to its name.
    lines.map(|line| line.trim_start().split("  ").next().unwrap().into()).collect()
}

#[test]
fn a_table_is_grouped_and_ends_with_what_was_fastest() {
    let rows = [
        ("memcpy", "limit", 45.0),
        ("arithmetic", "baseline", 4.0),
        ("table", "baseline", 2.0),
        ("avx2", "level", 40.0),
        ("2 threads", "threads", 30.0),
        ("1 reader", "limit", 50.0),
    ];
    assert_eq!(
        lines_under_headings("table", &rows).join("|"),
        "baselines:|arithmetic|table|vici:|avx2|2 threads|limits:|memcpy|1 reader|\
         Fastest was avx2, at 10.0x the best baseline (arithmetic) and 80% of the limit."
    );
    let compared = old_and_new([0.5, 2.0, 4.0]).ok("vici bench --load new --baseline old");
    assert!(compared.contains("\nFastest was 2 threads, at 8.0x the best baseline"), "{compared}");
}

#[test]
fn the_last_sentence_fits_whichever_groups_a_table_has() {
    let plain = ("plain", "baseline", 2.0);
    let scalar = ("scalar", "level", 1.0);
    let avx2 = ("avx2", "level", 5.0);
    let limit = ("memcpy", "limit", 50.0);
    let lines = |baseline, rows: &[_]| lines_under_headings(baseline, rows).join("|");
    let plain_wins = "Fastest was the baseline plain, at 4% of the limit.";
    assert_eq!(
        lines("plain", &[plain, limit]),
        format!("baselines:|plain|limits:|memcpy|{plain_wins}")
    );
    assert_eq!(
        lines("plain", &[plain, scalar]),
        format!("baselines:|plain|vici:|scalar|{plain_wins}")
    );
    assert_eq!(lines("plain", &[avx2]), "vici:|avx2|Fastest was avx2, at 10% of the limit.");
    assert_eq!(
        lines("scalar", &[scalar, avx2]),
        "vici:|scalar|avx2|Fastest was avx2, at 5.0x the best baseline (scalar) and 10% of the limit."
    );
    assert!(lines("plain", &[("plain", "baseline", 0.2)]).ends_with("at 0.4% of the limit."));
    assert_eq!(lines("plain", &[limit]), "limits:|memcpy");
    assert_eq!(lines("plain", &[]), "");
}

#[test]
fn what_cannot_be_done_is_refused() {
    let dir = Scratch::with(&[("empty", ""), ("case", DEFEAT), ("bad", "1 5\nA 5\nX 0\n")]);
    for (arguments, message) in [
        ("tinny", "is called \"tinny\""),
        ("conquest memcpy", "nothing to measure"),
        ("--size 0", "from 1 byte to 2G"),
        ("--size 1G", "at most 2G"),
        ("--threads 1,0", "from 1 to 1024"),
        ("--threshold 10", "--baseline"),
        ("--baseline case --threshold NaN", "percentage"),
        ("--baseline case", "case: cannot read: expected a report"),
        ("--baseline /dev/zero", "at most 64M"),
        ("--input empty", "empty: cannot read: it is empty"),
        ("--input bad", "bad: line 3, case 1"),
        ("--input case tiny", "name no workload"),
        ("--input case --size 10", "no case ends in its first 10 bytes"),
        ("--input case --chart ./case", "would replace an input"),
        ("--chart -", "name a file"),
        ("--chart missing/chart.svg", "missing/chart.svg: cannot write"),
    ] {
        assert_eq!(dir.fails(&format!("vici bench {arguments}"), message), "");
    }
    assert_eq!(dir.read("case"), DEFEAT);
}

#[test]
fn a_run_records_its_machine_and_can_be_the_next_baseline() {
    let dir = Scratch::new();
    let command = "vici bench text threads --threads 3";
    let (report, _) = measured(&dir, command, "--size 4KiB,1M");
    assert_eq!(each(&report["tables"], "bytes"), value!([4096, 1_000_000]));
    let table = &report["tables"][1];
    let names = value!(["table", "3 threads", "1 reader", "3 readers"]);
    assert_eq!(each(&table["rows"], "name"), names);
    let limit = table["limit_gb_per_s"].as_f64();
    let readers = table["rows"].as_array().unwrap()[2..].iter();
    let speeds = readers.flat_map(|row| row["samples"].as_array().unwrap());
    let fastest = speeds.map(|sample| sample["gb_per_s"].as_f64().unwrap()).fold(0.0, f64::max);
    assert_eq!(limit.map(|limit| limit as f32), Some(fastest as f32));
    let machine = &report["machine"];
    assert!(machine["processor"].as_str().unwrap().contains(std::env::consts::ARCH));
    assert!(machine["compiler"].as_str().unwrap().starts_with("rustc 1."));
    if cfg!(target_os = "linux") {
        let kernel = format!(", kernel {}", dir.ok("uname -r").trim());
        let system = machine["system"].as_str().unwrap();
        assert!(system.starts_with("Linux") && system.ends_with(&kernel), "{system}");
    }
    assert!(machine["cores"].as_u64() >= report["threads"].as_u64());

    dir.write("old", report.to_string());
    let (next, _) = measured(&dir, command, "--size 1M --baseline old");
    assert!(next["tables"][0]["rows"][1]["change"]["verdict"].is_string());
    assert_eq!(next["comparison"]["other_machine"], false);
    assert_eq!(each(&next["comparison"]["only_in_baseline"], "bytes"), value!([4096]));
}

#[test]
fn a_users_file_is_measured_as_what_it_holds() {
    let dir = Scratch::with(&[("cases", "1 AB\n4 a B z\n")]);
    dir.write("batch", utf16(&[DEFEAT, TIE].concat()));
    dir.ok("gzip batch");
    for (command, job, workload, bytes) in [
        ("vici bench --input batch.gz", "conquest", "batch.gz", DEFEAT.len() + TIE.len()),
        ("vici bench --input batch.gz --size 50", "conquest", "batch.gz", DEFEAT.len()),
        ("vici bench --input ./cases", "cases", "cases", 13),
        ("vici bench --input cases text", "caesar", "cases", 13),
        (r"printf 'Veni\xff' | vici bench --input -", "caesar", "standard input", 5),
    ] {
        let table = &measured(&dir, command, "scalar").0["tables"][0];
        let found = value!([table["job"], table["workload"], table["bytes"]]);
        assert_eq!(found, value!([job, workload, bytes]), "{command}");
    }
}

#[test]
fn a_whole_batch_is_checked_with_its_count() {
    for (batch, message) in [
        (format!("3\n{TIE}"), "batch: line 1: expected 3 cases"),
        ("1\n1 5\nA x\nD 0\n".into(), "batch: line 3, case 1"),
    ] {
        Scratch::with(&[("batch", &batch)]).fails("vici bench --input batch", message);
    }
}

#[test]
fn an_endless_input_is_cut_short() {
    let ran = Scratch::new().run("vici bench --list --input /dev/zero");
    assert!(ran.stdout.contains("256 MB") && ran.stderr.contains("its first 256 MB"), "{ran:?}");
}

#[test]
fn a_plain_solver_that_fails_or_errs_is_no_baseline() {
    let dir = Scratch::with(&[("spaced", "1\u{a0}5\nA 5\nD 0\n"), ("lower", "1 5\na 5\nd 0\n")]);
    for file in ["spaced", "lower"] {
        let (report, said) = measured(&dir, "vici bench portable -j1", &format!("--input {file}"));
        let table = &report["tables"][0];
        assert_eq!(each(&table["rows"], "name"), value!(["scalar", "portable", "1 reader"]));
        assert_eq!(table["baseline"], "scalar");
        assert!(said.contains("the plain solver cannot read this file"), "{said}");
    }
}

#[test]
fn a_slowdown_is_a_fault_only_past_a_threshold() {
    let dir = old_and_new([0.5, 1.6, 4.0]);
    let command = "vici bench --load new --baseline old";
    let shown = dir.faults(&format!("{command} --threshold 10%"));
    assert!(shown.contains("-20% (-22 to -18)    slower"), "{shown}");
    assert!(shown.ends_with("1 slower, 0 faster, 0 unsure.\n") && !shown.contains("Everything"));
    assert!(dir.ok(command).contains("1 slower"));
    assert!(dir.ok(&format!("{command} --threshold 25")).contains("0 slower"));
    let report = json(&dir.faults(&format!("{command} --threshold 10 --json")));
    let changes = each(&report["tables"][0]["rows"], "change");
    assert_eq!(each(&changes, "verdict"), value!([null, "slower", "same"]));
}

#[test]
fn an_edited_figure_counts_as_edited() {
    let dir = old_and_new([0.5, 2.0, 4.0]);
    let mut old = json(&dir.read("old"));
    old["tables"][0]["rows"][2]["gb_per_s"] = value!(8.0);
    dir.write("old", old.to_string());
    assert!(dir.faults("vici bench --load new --baseline old --threshold 10").contains("-50% ("));
}

#[test]
fn a_slowdown_of_everything_is_said() {
    let command = "vici bench --load new --baseline old --threshold 10";
    assert!(old_and_new([0.25, 1.0, 2.0]).faults(command).contains("Everything is slower"));
}

#[test]
fn a_loss_that_noise_leaves_open_is_neither_a_fault_nor_a_pass() {
    let on_a_slower_machine = |speeds| {
        let dir = old_and_new(speeds);
        dir.write("new", dir.read("new").replace("\"gauge\":50.0", "\"gauge\":35.0"));
        dir.run("vici bench --load new --baseline old --threshold 10")
    };
    let ran = on_a_slower_machine([0.35, 1.4, 2.8]);
    assert!(ran.stdout.contains("The machine itself ran 30% slower"), "{ran:#?}");
    assert!(ran.code == Some(2) && ran.stderr.contains("2 rows may have lost over 10%"));
    assert_eq!(on_a_slower_machine([0.35, 1.9, 3.8]).code, Some(0));
}

#[test]
fn a_baseline_with_no_filter_brings_its_selection() {
    let dir = Scratch::with(&[("first", FIRST_FORMAT), ("fights", TIE), ("text", "Veni")]);
    let tables = |script: &str| dir.ok(&format!("{script} --list"));
    let selection = "vici bench giant short scalar threads -j3 --size 5K,64KiB";
    let (report, _) = measured(&dir, selection, "");
    dir.write("old", report.to_string());
    assert_eq!(tables("vici bench --baseline old"), tables(selection));
    let (next, _) = measured(&dir, "vici bench --baseline old", "");
    let unmatched = ["differences", "only_here", "only_in_baseline"];
    assert!(unmatched.iter().all(|field| next["comparison"][field] == value!([])), "{next}");
    assert_eq!(
        tables("vici bench --baseline first"),
        "conquest  tiny cases         41.2 MB  plain solver, scalar, 4 threads, 1 reader, 4 readers\n"
    );
    dir.fails("vici bench --baseline old --io", "the baseline measured no process");

    for file in ["fights", "text"] {
        let (report, _) = measured(&dir, "vici bench scalar -j1", &format!("--input {file}"));
        dir.write("old", report.to_string());
        dir.fails("vici bench --baseline old", "give it with --input");
        dir.fails("vici bench --baseline old --input first", "give it with --input");
        let again = tables(&format!("vici bench --baseline old --input {file}"));
        assert_eq!(again, tables(&format!("vici bench scalar -j1 --input {file}")));
    }
}

#[test]
fn a_repeated_baseline_passes_only_if_all_its_rows_were_checked() {
    let dir = Scratch::new();
    let (mut report, _) = measured(&dir, "vici bench tiny scalar portable --size 4KiB", "");
    let rows = report["tables"][0]["rows"].as_array_mut().unwrap();
    rows.iter_mut().for_each(|row| row["gb_per_s"] = value!(1e-6));
    dir.write("old", report.to_string().replace("portable", "avx1024"));
    let gate = "vici bench --baseline old --threshold 10";
    dir.fails(gate, "1 row of the baseline could not be checked here");
    assert_eq!(dir.run(&format!("{gate} tiny scalar --size 4KiB")).code, Some(0));
}

#[test]
fn other_rows_and_other_machines_are_said() {
    let dir = old_and_new([0.5, 2.0, 4.0]);
    dir.write("new", dir.read("new").replace("Abacus", "\\u001b[2J").replace("2 thr", "3 thr"));
    let ran = dir.run("vici bench --load new --baseline old");
    for line in [
        r"processor was Abacus, and is \u{1b}[2J.",
        "Only in this run: conquest, 8 MB of tiny cases: 3 threads.",
        "Only in the baseline: conquest, 8 MB of tiny cases: 2 threads.",
    ] {
        assert!(ran.stdout.contains(line), "{ran:#?}");
    }
    assert!(ran.stderr.contains("another machine") && !ran.stdout.contains('\x1b'));
}

#[test]
fn a_row_that_the_baseline_lacks_does_not_pass() {
    let dir = old_and_new([0.5, 2.0, 4.0]);
    let gate = "vici bench --load new --baseline old --threshold 10";
    dir.write("new", dir.read("old").replace("2 thr", "3 thr"));
    dir.fails(gate, "8 MB of tiny cases: \"3 threads\" is not in the baseline");
    dir.write("new", report(&[table(1000, [0.5, 2.0, 4.0])]));
    dir.fails(gate, "nothing was checked");
}

#[test]
fn a_report_loads_however_it_was_saved() {
    let dir = old_and_new([0.5, 1.6, 4.0]);
    let command = "vici bench --load new --baseline old";
    let old = dir.read("old");
    let expected = dir.ok(command);
    let pretty = format!("{:#}\n", json(&old)).replace('\n', "\r\n");
    for saved in [format!("\u{feff}{old}").into_bytes(), utf16(&pretty), pretty.into_bytes()] {
        dir.write("old", saved);
        assert_eq!(dir.ok(command), expected);
    }
    for (saved, message) in [
        (r#"{"format":4}"#.into(), "its format is version 4"),
        (old.replace("\"gb_per_s\":2.0", "\"gb_per_s\":0"), "\"1 thread\" has an impossible speed"),
        (old[..100].into(), "line 1 column 100"),
    ] {
        dir.write("old", saved);
        dir.fails(command, message);
    }
}

#[test]
fn a_report_in_the_first_format_is_a_baseline() {
    let new = one_table([0.5, 2.0, 3.0]).replace("2 threads", "4 threads");
    let dir = Scratch::with(&[("old", FIRST_FORMAT), ("new", &new)]);
    let shown = dir.faults("vici bench --load new --baseline old --threshold 10");
    for part in ["-50% (", "bytes of tiny cases was 41234567", "processor was not recorded"] {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(dir.ok("vici bench --load old").contains("12.0x"));
}

#[test]
fn the_chart_shows_speeds_sizes_threads_and_changes() {
    let dir = old_and_new([0.5, 1.6, 4.0]);
    let chart = |arguments| {
        dir.ok(&format!("vici bench --chart chart.svg --load {arguments}"));
        dir.read("chart.svg")
    };
    let bars = chart("old");
    assert!(bars.contains(">4.00 GB/s, 8.0x<") && bars.contains(">tiny cases 2.0x<"), "{bars}");
    assert!(bars.contains("amber only reads or copies.<"), "{bars}");
    assert!(chart("new --baseline old").contains(">-20% slower<"));
    let sizes = report(&[table(4096, [0.5, 3.0, 3.0]), table(1 << 20, [0.5, 2.0, 4.0])]);
    dir.write("sizes", sizes.replace("tiny cases", "<a>&"));
    let curves = chart("sizes");
    for part in [">4 KiB<", ">1 MiB<", ">2 threads 4.00<", ">conquest, &lt;a&gt;&amp;<"] {
        assert!(curves.contains(part), "{curves}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn progress_shows_only_on_a_terminal() {
    let dir = Scratch::new();
    let command = "vici bench tiny scalar -j1 --size 4KiB";
    assert!(dir.ok(&format!("script -qec '{command}' /dev/null")).contains("measuring"));
    assert!(!dir.run(command).stderr.contains("measuring"));
}

#[test]
fn bench_measures_every_baseline_and_level() {
    let ran = Scratch::new().run("vici bench --json");
    assert_eq!(ran.code, Some(0), "{ran:?}");
    let report = json(&ran.stdout);
    for (table, baseline) in [(0, "table"), (2, "plain solver")] {
        let rows = report["tables"][table]["rows"].as_array().unwrap();
        let row = |name| rows.iter().find(|row| row["name"] == name).unwrap();
        assert_eq!(row(baseline)["speed_up"], 1.0);
        assert!(
            vici::SimdLevel::available()
                .iter()
                .all(|level| row(level.name())["gb_per_s"].as_f64().unwrap() > 0.0)
        );
    }
}
