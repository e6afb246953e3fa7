//! Many threads: that they share the work, and what they do when threads or memory are short.

#![cfg(target_os = "linux")]

use std::time::Duration;
use std::{fs, thread};

use crate::support::{Live, Scratch, eventually, has, peak};

#[test]
fn no_size_of_file_waits_for_the_one_before() {
    for size in ["600K", "5M"] {
        let dir = Scratch::new();
        dir.ok(&format!("mkdir d out && vici gen text --size {size} -o d/1 && cp d/1 d/2"));
        // Nothing reads the first output until the second is there.
        dir.ok("mkfifo out/1");
        let mut vici = dir.start("vici caesar 0 d --out-dir out -j2");
        eventually(|| dir.path("out/2").exists().then_some(()));
        dir.ok("cmp out/1 d/1 && cmp out/2 d/2");
        assert!(vici.exit().0.success());
    }
}

#[test]
fn files_of_every_size_keep_their_order_in_one_output() {
    let dir = Scratch::new();
    let sizes = ["600K", "1K", "3M", "20M", "300K", "300K", "9M", "0", "5M", "5M", "5M", "40K"];
    for (number, size) in sizes.iter().enumerate() {
        let shape = format!("--shape tiny --size {size} --seed {number}");
        dir.ok(&format!("mkdir -p d && vici gen conquest {shape} -o d/{number:02}.in"));
    }
    for threads in [1, 2, 7] {
        dir.ok(&format!("vici caesar 0 d -j{threads} -o out && cat d/* | cmp - out"));
        let verdicts = format!("vici conquest d -j{threads} | cut -f2");
        dir.ok(&format!("{verdicts} | cmp - <(cat d/* | vici conquest -j1)"));
    }
}

#[test]
fn a_refused_thread_means_fewer_threads() {
    let dir = Scratch::new();
    dir.ok(
        "mkdir d && vici gen conquest --size 4M -o d/1.in && cp d/1.in d/2.in && cp d/1.in d/3.in",
    );
    // There is room for the stacks of two threads, and then of none.
    for stack in [3_u64 << 30, 9 << 30] {
        let limits = format!("ulimit -v 8000000; export RUST_MIN_STACK={stack}");
        for job in ["conquest d --json", "caesar 1 d/1.in", "gen text --size 4M"] {
            dir.ok(&format!("vici {job} -j1 -o expected.gz"));
            dir.ok(&format!("{limits}; vici {job} -j8 -o out.gz && cmp out.gz expected.gz"));
        }
    }
}

#[test]
fn a_thread_that_is_refused_to_zstd_or_xz_is_an_error() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 4M -o text");
    for out in ["out.zst", "out.xz"] {
        // Their threads take the size of their stacks from this limit.
        let run = format!("ulimit -v 2000000 -s 3000000; vici caesar 1 text -j2 -o {out}");
        dir.fails(&run, &format!("{out}: cannot write"));
    }
    assert_eq!(dir.names(), ["text"]);
}

#[test]
fn a_limit_on_the_address_space_means_fewer_threads() {
    let dir = Scratch::new();
    dir.ok("vici gen text --size 30M -o text && truncate -s 400M text");
    dir.ok("vici caesar 3 text -j2 -o expected.gz --level 1");
    for limit in ["-v 500000", "-d 200000"] {
        dir.ok(&format!("ulimit {limit}; vici caesar 3 text -j64 -o out.gz --level 1"));
        dir.ok("cmp out.gz expected.gz");
    }
}

#[test]
fn each_256_mib_of_a_limit_allow_one_more_thread() {
    for (kibibytes, threads) in [((512 << 10) - 1, 2), (512 << 10, 3)] {
        let dir = Scratch::new();
        // Nothing reads these outputs, so each file holds a thread.
        dir.ok("mkdir d out && truncate -s 600K d/{1..8} && mkfifo out/{1..8}");
        let run =
            format!("ulimit -v {kibibytes}; exec vici caesar 1 --binary d --out-dir out -j64");
        let vici = dir.start(&format!("bash -c '{run}'"));
        assert_has_workers(&vici, threads);
    }
}

#[test]
fn the_default_number_of_threads_is_rayons() {
    let dir = Scratch::new();
    dir.ok("truncate -s 64M zeros");
    for (flag, threads) in [("", 5), ("-j3", 3)] {
        let run = format!("env RAYON_NUM_THREADS=5 vici caesar 1 --binary zeros {flag}");
        assert_has_workers(&dir.start(&run), threads);
    }
}

fn assert_has_workers(vici: &Live, count: usize) {
    eventually(|| (vici.workers() >= count).then_some(()));
    thread::sleep(Duration::from_millis(200));
    assert_eq!(vici.workers(), count);
}

#[test]
fn a_file_is_mapped_only_where_that_pays_and_there_is_room() {
    let dir = Scratch::with(&[("small", "")]);
    for (limit, size, rest, is_mapped) in [
        ("unlimited", 4 << 20, "", true),
        ("unlimited", 4 << 20, "--no-mmap", false),
        ("unlimited", 2 << 20, "small -j1", false),
        ("unlimited", (2 << 20) + 1, "small -j1", true),
        ("unlimited", (2 << 20) + 1, "small -j2", true),
        ("409600", 100 << 20, "", true),
        ("409600", (100 << 20) + 1, "", false),
    ] {
        dir.ok(&format!("truncate -s {size} zeros"));
        let run = format!("ulimit -v {limit}; exec vici caesar 1 --binary zeros {rest}");
        // The full pipe holds vici inside the file.
        let mut vici = dir.start(&format!("bash -c '{run}'"));
        vici.receive(1);
        let maps = fs::read_to_string(format!("/proc/{}/maps", vici.0.id())).unwrap();
        assert_eq!(maps.contains("/zeros\n"), is_mapped, "{size} bytes: {run}");
    }
}

#[test]
#[cfg(target_env = "gnu")]
fn the_files_of_a_list_reuse_their_memory() {
    if has("a test of memory", "time") {
        let dir = Scratch::new();
        dir.ok("mkdir d && truncate -s 600K d/{1..200}");
        let faults = dir.ok("env time -f %R vici caesar 1 --binary d -j1 2>&1 >/dev/null");
        // New buffers would take over 100 page faults a file.
        assert!(faults.trim().parse::<u64>().unwrap() < 200 * 25, "{faults}");
    }
}

#[test]
fn the_memory_of_many_gzip_outputs_is_linear_in_the_threads() {
    if has("a test of memory", "time") {
        let dir = Scratch::new();
        dir.ok("mkdir d && vici gen text --size 16M --level 1 -o d/0.gz");
        dir.ok("for n in {1..15}; do cp d/0.gz d/$n.gz; done");
        let peak = peak(&dir, "vici caesar 1 d --out-dir out --level 1 -j16");
        assert!(peak <= 160, "{peak} MiB");
    }
}

#[test]
fn a_fault_on_every_line_takes_little_memory() {
    if has("a test of memory", "time") {
        let dir = Scratch::with(&[("ones", &"1\n".repeat(700_000))]);
        let run = "vici conquest ones --keep-going --json -j2 2>/dev/null";
        let peak = peak(&dir, &format!("bash -c '{run}; [ $? = 2 ]'"));
        assert!(peak <= 100, "{peak} MiB");
    }
}

#[test]
fn xz_keeps_to_a_quarter_of_the_memory_and_writes_the_same_bytes() {
    if has("a test of memory", "time") {
        let dir = Scratch::new();
        // This is four of xz's blocks. The limit leaves vici four threads, and xz one.
        dir.ok("truncate -s 96M zeros && vici caesar 0 --binary zeros -j4 -o expected.xz");
        dir.ok("mkdir d && for n in 1 2 3; do cp expected.xz d/$n.xz; done");
        for args in ["--binary zeros -o out.xz", "--binary d --out-dir out"] {
            let peak =
                peak(&dir, &format!("bash -c 'ulimit -v 1000000; vici caesar 0 {args} -j4'"));
            assert!(peak <= 200, "{args}: {peak} MiB");
        }
        dir.ok("cmp out.xz expected.xz && cmp out/3.xz expected.xz");
    }
}
