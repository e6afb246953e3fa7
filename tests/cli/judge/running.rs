//! What a program meets while it runs: its input, its limits, and the signals that vici gets.

use super::support::{assert_dies, one_case};
use crate::support::{Scratch, TIE, eventually, has, json};

const TEST: &str = "vici judge test conquest --set s";

fn add_cases(dir: &Scratch, count: usize) {
    for number in 2..=count {
        dir.write(format!("s/{number}.in"), TIE);
        dir.write(format!("s/{number}.out"), "TIE");
    }
}

#[test]
fn standard_input_is_a_file_that_the_program_cannot_spoil() {
    let dir = one_case();
    dir.write(
        "a.c",
        "#include <stdio.h>\n#include <sys/mman.h>\n#include <sys/stat.h>
        int main() {
            struct stat about;
            fstat(0, &about);
            char *text = mmap(0, about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, 0, 0);
            if (S_ISREG(about.st_mode) && text[about.st_size - 2]++ == '1') puts(\"TIE\");
        }",
    );
    dir.ok(&format!("{TEST} a.c --time-limit 60"));
    assert_eq!(dir.read("s/1.in"), TIE);
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_limit_stops_a_program_and_its_children() {
    let dir = one_case();
    dir.write(
        "run_time_error/a.c",
        "#include <stdio.h>\n#include <unistd.h>
        volatile char big[64 << 20];
        int main(int argc, char **argv) {
            for (int at = 0; at < sizeof big; at += 4096) big[at] = 1;
            if (argc > 1) pause();
            puts(\"TIE\");
        }",
    );
    dir.ok("cc run_time_error/a.c");
    let test = |rest| {
        json(&dir.run(&format!("{TEST} --time-limit 60 --json {rest}")).stdout)["cases"][0].clone()
    };
    for rest in
        ["--memory-limit 60M -- ./a.out", "--memory-limit 100M -- sh -c './a.out x & ./a.out x; :'"]
    {
        let case = test(rest);
        assert!(case["verdict"] == "MLE" && case["seconds"].as_f64() < Some(60.0), "{case}");
    }
    let case = test("--memory-limit 100M -- ./a.out");
    assert!(
        case["verdict"] == "AC" && case["peak_memory_bytes"].as_u64() > Some(64 << 20),
        "{case}"
    );
    assert!(case["cpu_seconds"].as_f64() > Some(0.0), "{case}");
    assert_eq!(
        test("--memory-limit 100M -- sh -c 'echo MemoryError >&2; exit 1'")["verdict"],
        "MLE"
    );
    dir.ok("vici judge grade conquest run_time_error --set s --time-limit 60 --memory-limit 32M");
    dir.fails(&format!("{TEST} --memory-limit 256 -- true"), "such as 256M");
}

#[test]
fn a_run_that_starved_beside_others_is_repeated_alone() {
    // The first run of each case wants more cores than there are, and a second is right at once.
    let spinners = 2 * std::thread::available_parallelism().unwrap().get();
    let spin = "while :; do :; done & ".repeat(spinners);
    let dir = Scratch::with(&[
        ("s/2.in", "1 1\nA 0\nA 0\n"),
        ("s/1.in", TIE),
        ("s/1.out", "TIE"),
        ("s/2.out", "TIE"),
    ]);
    dir.write(
        "a",
        format!("read case; [ -e \"$case\" ] && echo TIE && exit; : >\"$case\"; {spin} wait"),
    );
    dir.ok(&format!("{TEST} -j2 -- sh a"));
}

#[test]
fn a_program_that_is_too_slow_alone_stays_so() {
    let dir = one_case();
    add_cases(&dir, 6);
    let report = dir.faults(&format!("{TEST} -j6 --time-limit 0.1 -- sh -c 'while :; do :; done'"));
    assert!(report.ends_with("6 cases: 6 TLE\n"), "{report}");
}

#[test]
#[cfg(target_os = "linux")]
fn suspending_vici_changes_no_verdict() {
    for signal in ["TSTP", "STOP"] {
        let dir = one_case();
        // It starts no child while it waits: a shell that is stopped inside `vfork` shows as `D`.
        dir.write("a", "echo $$ >new; mv new pid; [ -e go ] || exec sleep 600; echo TIE");
        // With job control, vici has a group that the system will let stop.
        dir.write(
            "script",
            format!(
                "set -m
            {TEST} --time-limit 3 -- sh a & vici=$!
            set +m
            until [ -e pid ]; do sleep 0.01; done
            kill -{signal} $vici; sleep 3.2
            ps -o stat= -p $vici,$(cat pid) | cut -c1 | tr -d '\\n' >states
            touch go; kill -CONT $vici; wait $vici"
            ),
        );
        let ran = dir.run("env --default-signal bash script");
        assert!(ran.stdout.ends_with("1 case: 1 AC\n"), "{ran:?}");
        assert!(signal == "STOP" || dir.read("states") == "TT", "{}", dir.read("states"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_z_does_not_stop_a_judge_that_no_shell_could_resume() {
    let dir = one_case();
    dir.write("a", "kill -TSTP $PPID; sleep 0.2; echo TIE");
    let mut vici = dir.start(&format!("setsid {TEST} -- sh a"));
    assert!(vici.exit().0.success());
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_that_leaves_the_group_costs_no_descriptor() {
    let dir = one_case();
    add_cases(&dir, 40);
    dir.write("a", "setsid sh -c 'echo $$ >>pids; : >$0; exec sleep 60' $$ & until [ -e $$ ]; do sleep 0.01; done; echo TIE");
    dir.ok(&format!(
        "trap 'kill $(cat pids)' EXIT; (ulimit -n 40; {TEST} -j2 --time-limit 60 -- sh a)"
    ));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_and_its_children_do_not_outlive_a_killed_vici() {
    let dir = one_case();
    let mut vici = dir.start(&format!(
        "env TMPDIR=. {TEST} --time-limit 600 -- sh -c 'sleep 600 & echo $! >new; mv new pid; wait'"
    ));
    eventually(|| dir.path("pid").exists().then_some(()));
    vici.signal("KILL");
    vici.exit();
    assert_dies(&dir, "pid");
}

#[test]
fn ctrl_c_leaves_no_temporary_folder() {
    let dir = one_case();
    let mut vici =
        dir.start(&format!("env TMPDIR=. {TEST} --time-limit 600 -- sh -c ': >on; sleep 600'"));
    eventually(|| dir.path("on").exists().then_some(()));
    assert_eq!(dir.names().len(), 3);
    vici.signal("INT");
    assert_eq!(vici.exit().1, "");
    assert_eq!(dir.names(), ["on", "s"]);
}

#[test]
fn usual_slips_get_a_hint() {
    let dir = one_case();
    dir.write("a.out", "");
    dir.write("a.py", "print('TIE')");
    dir.write("reads", "cat input.txt");
    dir.fails(&format!("{TEST} -- 'python3 a.py'"), "leave out the quotes: -- python3 a.py");
    dir.fails(&format!("{TEST} -- a.out"), "write ./a.out");
    dir.fails(&format!("chmod +x a.py; {TEST} -- ./a.py"), "give it without `--`");
    dir.fails(&format!("{TEST} s"), "use `vici judge grade` for a folder");
    let report = dir.faults(&format!("{TEST} --time-limit 60 -- sh reads"));
    assert!(
        report.contains(
            "hint: the program seems to open input.txt, but a case comes on standard input"
        ),
        "{report}"
    );
}

#[test]
fn fail_fast_stops_at_the_first_failure_in_order() {
    let dir = one_case();
    add_cases(&dir, 9);
    dir.ok("echo DEFEAT | tee s/3.out s/4.out");
    for threads in [1, 4] {
        let report =
            dir.faults(&format!("{TEST} --fail-fast -j{threads} --time-limit 60 -- echo TIE"));
        assert!(report.ends_with("\n3 cases: 2 AC, 1 WA\n"), "{report}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn waiting_for_a_core_is_not_a_programs_time_and_sleeping_is() {
    let dir = one_case();
    dir.write(
        "a.c",
        "#include <stdio.h>\n#include <time.h>
        int main() { while (clock() < 0.3 * CLOCKS_PER_SEC); puts(\"TIE\"); }",
    );
    // Seven spinners share one core with it, so it takes eight times its CPU time.
    let load = "taskset -cp $(taskset -cp $$ | grep -o '[0-9]*$') $$ >/dev/null
        trap 'kill $(jobs -p)' EXIT; for _ in 1 2 3 4 5 6 7; do while :; do :; done & done;";
    dir.ok("cc a.c");
    for command in ["./a.out", "sh -c './a.out >/dev/null; ./a.out'"] {
        let report = json(&dir.ok(&format!("{load} {TEST} --time-limit 1.5 --json -- {command}")));
        assert!(report["cases"][0]["seconds"].as_f64() > Some(1.5), "{report}");
    }
    for command in ["./a.out", "sh -c 'sleep 0.5; echo TIE'"] {
        let report = dir.faults(&format!("{load} {TEST} --time-limit 0.2 -- {command}"));
        assert!(report.starts_with("TLE"), "{report}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_stack_may_grow_to_the_memory_limit() {
    let dir = one_case();
    dir.write(
        "a.c",
        "#include <stdio.h>
        int down(int n) { volatile char frame[1000]; frame[0] = 1; return n ? down(n - 1) + frame[0] : 0; }
        int main() { puts(down(100000) ? \"TIE\" : \"\"); }",
    );
    dir.write("a.js", "const down = (n) => n && down(n - 1) + 1; down(200000); console.log('TIE')");
    dir.write(
        "thread.c",
        dir.read("a.c").replace("main()", "work()")
            + "\n#include <pthread.h>
            int main() { pthread_t t; pthread_create(&t, 0, (void *)work, 0); return pthread_join(t, 0); }",
    );
    let test = format!("ulimit -Ss 8192; {TEST} --time-limit 60");
    dir.ok(&format!("{test} thread.c"));
    dir.ok(&format!("{test} -- sh -c '[ $(ulimit -s) -le 1048576 ] && echo TIE'"));
    dir.ok(&format!("{test} a.c && {test} a.c --memory-limit 256M"));
    let report = dir.faults(&format!("{test} a.c --memory-limit 32M"));
    assert!(report.starts_with("MLE") || report.contains("SIGSEGV"), "{report}");
    if has("JavaScript", "node") {
        dir.ok(&format!("{test} a.js"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_limit_of_java_is_on_its_heap() {
    if !has("Java", "javac") {
        return;
    }
    let dir = one_case();
    let program = |mebibytes| {
        format!(
            "class A {{ static volatile byte[] litter; public static void main(String[] a) {{
                byte[] kept = new byte[{mebibytes} << 20];
                java.util.Arrays.fill(kept, (byte) 1);
                for (int i = 0; i < 2000; i++) litter = new byte[50000];
                System.out.println(kept[0] == 1 ? \"TIE\" : \"\"); }} }}"
        )
    };
    dir.write("within.java", program(36));
    dir.write("beyond.java", program(80));
    dir.write("l.toml", "[java]\nrun = ['java', '-cp', '{folder}', '{class}']");
    let test = format!("{TEST} --time-limit 60 --memory-limit 64MiB --json");
    let case = &json(&dir.ok(&format!("{test} within.java")))["cases"][0];
    assert!(case["peak_memory_bytes"].as_u64() > Some(64 << 20), "{case}");
    for rest in ["beyond.java", "beyond.java --languages l.toml"] {
        assert_eq!(json(&dir.faults(&format!("{test} {rest}")))["verdict"], "MLE");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_never_seems_to_get_a_core_is_stopped_all_the_same() {
    // Nothing waits for its children, so their CPU time is counted nowhere.
    let dir = one_case();
    dir.write(
        "a.c",
        "#include <signal.h>\n#include <sys/wait.h>\n#include <time.h>\n#include <unistd.h>
        int main() {
            for (signal(SIGCHLD, SIG_IGN); fork(); wait(0));
            while (clock() < 0.03 * CLOCKS_PER_SEC);
        }",
    );
    let report = json(&dir.faults(&format!("{TEST} a.c --time-limit 0.1 --json")));
    assert!(report["verdict"] == "TLE" && report["cases"][0]["seconds"].as_f64() < Some(30.0));
}
