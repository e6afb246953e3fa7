//! Compressed files of many members, frames, blocks or streams.

use vici::workload::Random;
use vici::{Compression, Input};

use crate::support::{Scratch, has};

const ENDS: [&str; 4] = ["gz", "zst", "xz", "bz2"];

/// Compresses each 300 KB of `name` on its own, and joins them as `name.end`.
fn compress_in_parts(dir: &Scratch, name: &str, end: &str) {
    let filter = format!("vici caesar 0 --level 1 -o part.{end} && cat part.{end}");
    dir.ok(&format!("split -b 300000 --filter '{filter}' {name} >{name}.{end}"));
}

/// Bytes that do not compress.
fn noise(len: usize) -> Vec<u8> {
    let mut random = Random::new(1, 0);
    (0..len).map(|_| random.range(0..=255) as u8).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn every_job_gives_the_same_results_and_first_error_on_any_threads() {
    let dir = Scratch::new();
    dir.ok("vici gen conquest --size 4M -o batch && vici gen caesar --size 4M -o cases");
    dir.ok("vici gen text --size 4M | vici caesar 3 >secret && echo 'wkh fule' >>secret");
    let jobs = [
        ("caesar 1", "secret"),
        ("caesar --cases", "cases"),
        ("conquest --json", "batch"),
        ("crack 2>>log --crib 'the crib'", "secret"),
    ];
    for (end, (job, name)) in ENDS.into_iter().flat_map(|end| jobs.map(|job| (end, job))) {
        compress_in_parts(&dir, name, end);
        dir.ok(&format!("vici {job} {name} >expected && mv {name}.{end} in"));
        dir.ok(&format!("vici {job} <(cat in) -j3 | cmp - expected"));
        dir.ok(&format!("vici {job} in -j3 | cmp - expected"));
        let mut damaged = std::fs::read(dir.path("in")).unwrap();
        let place = damaged.len() * 2 / 3;
        damaged[place] ^= 0x10;
        dir.write("in", damaged);
        let [one, three] = [1, 3].map(|threads| {
            let ran = dir.run(&format!("vici {job} in -j{threads} >out; echo $? $(cksum <out)"));
            (ran.stdout, ran.stderr)
        });
        assert!(one.0.starts_with("2 ") && one == three, "{job}, {end}: {one:?} {three:?}");
    }
}

#[test]
fn an_error_names_its_part_and_follows_all_that_comes_before_it() {
    let dir = Scratch::with(&[("plain", "abc")]);
    let parts = [("gzip member", 0), ("zstd frame", 0), ("xz stream", 0), ("bzip2 block", 4)];
    for (end, (part, header)) in ENDS.into_iter().zip(parts) {
        dir.ok(&format!("vici caesar 0 plain -o a.{end}"));
        let one = std::fs::read(dir.path(format!("a.{end}"))).unwrap();
        let mut two = one.repeat(2);
        let place = format!("the {part} at byte {}", one.len() + header);
        dir.write("cut", &two[..two.len() - 1]);
        assert_eq!(dir.fails("vici caesar 1 cut", &format!("{place} is cut off")), "bcdbcd");
        two[2 * one.len() - 2] ^= 1;
        dir.write("bad", two);
        assert_eq!(dir.fails("vici caesar 1 bad", &format!("{place} is damaged")), "bcdbcd");
    }
}

#[test]
fn a_few_bytes_after_bzip2_data_are_not_taken_for_a_stream_that_is_cut_off() {
    let dir = Scratch::with(&[("plain", "abc")]);
    dir.ok("vici caesar 0 plain -o a.bz2 && printf Bye >>a.bz2");
    assert_eq!(dir.fails("vici caesar 1 a.bz2", "header missing"), "bcd");
}

#[test]
fn a_zstd_window_past_the_limit_is_refused_with_the_remedy() {
    if has("a test of large windows", "zstd") {
        let dir = Scratch::new();
        dir.ok("echo abc | zstd --long=27 >fits.zst && echo abc | zstd --long=31 >long.zst");
        assert_eq!(dir.ok("vici caesar 1 fits.zst"), "bcd\n");
        let message = "over the limit of 128 MiB; pipe `zstd -dc --long=31` in instead";
        dir.fails("vici caesar 1 long.zst", message);
        assert_eq!(dir.ok("zstd -dc --long=31 long.zst | vici caesar 1"), "bcd\n");
    }
}

#[test]
fn a_file_full_of_false_starts_is_read_whole() {
    let dir = Scratch::new();
    // Every fourth byte starts a gzip header whose name does not end.
    dir.write("text", b"\x08\x1f\x8b\x08".repeat(4 << 20));
    dir.ok("vici caesar 0 --level 0 -o one.gz <text && cat one.gz one.gz >two.gz");
    dir.ok("vici caesar 0 two.gz -j4 | cmp - <(cat text text)");
}

#[test]
fn a_live_compressed_stream_is_answered_part_by_part() {
    let dir = Scratch::with(&[("case", "1 ab\n")]);
    for end in ENDS {
        dir.ok(&format!("vici caesar 0 case -o case.{end}"));
        let part = std::fs::read(dir.path(format!("case.{end}"))).unwrap();
        let mut vici = dir.start("vici caesar --cases - -j4");
        for _ in 0..40 {
            vici.send(&part);
            assert_eq!(vici.receive(3), b"bc\n");
        }
    }
}

#[test]
fn bgzf_stays_bgzf() {
    if !has("a test of BGZF", "bgzip") {
        return;
    }
    let dir = Scratch::new();
    let is_bgzf = |name: &str| Input::open(dir.path(name)).unwrap().is_bgzf();
    dir.ok(r#"seq 200000 | awk '{ print "chr\t" $1 "\t" $1 + 1 "\tabc" }' | bgzip >a.gz"#);
    for (run, name) in [
        ("vici caesar 1 -i a.gz", "a.gz"),
        ("vici caesar 1 a.gz -o a.gz --level 0", "a.gz"),
        ("vici caesar -2 a.gz --out-dir out", "out/a.gz"),
    ] {
        dir.ok(run);
        assert!(is_bgzf(name), "{run}");
        // tabix warns of a file that lacks its last, empty member.
        assert_eq!(dir.ok(&format!("tabix -f -p bed {name} 2>&1")), "", "{run}");
    }
    assert_eq!(dir.ok("tabix out/a.gz chr:150001-150001"), "chr\t150000\t150001\tabc\n");
    dir.ok("vici caesar 0 a.gz -o other.gz && gzip -dc a.gz | gzip >plain.gz");
    dir.ok("vici caesar 0 -i plain.gz");
    assert!(!is_bgzf("other.gz") && !is_bgzf("plain.gz"));
    assert_eq!(Input::open(dir.path("a.gz")).unwrap().compression(), Some(Compression::Gzip));

    dir.write("noise", noise(1_500_000));
    dir.ok("bgzip <noise >noise.gz && bgzip </dev/null >0.gz");
    dir.ok("for n in 1 4; do vici caesar 0 --binary noise.gz --level 1 -j$n --out-dir j$n; done");
    dir.ok("cmp j1/noise.gz j4/noise.gz && bgzip -dc -@2 j4/noise.gz | cmp - noise");
    dir.ok("vici caesar 1 0.gz --out-dir out && cmp 0.gz out/0.gz");
}

#[cfg(target_os = "linux")]
mod threads {
    use super::*;
    use crate::support::{Live, eventually, peak};

    /// Makes `blocks.xz`, one stream of several blocks.
    const BLOCKS: &str =
        "vici gen text --size 6M -o text && vici caesar 0 text --level 0 -o blocks.xz";

    /// All of them: the main thread, the pool's and liblzma's.
    fn threads(vici: &Live) -> usize {
        std::fs::read_dir(format!("/proc/{}/task", vici.0.id())).unwrap().count()
    }

    #[test]
    fn parts_and_blocks_get_the_threads_that_are_allowed() {
        let dir = Scratch::new();
        dir.ok(BLOCKS);
        ENDS.into_iter().for_each(|end| compress_in_parts(&dir, "text", end));
        dir.ok("vici caesar 0 text --level 1 -o blocks.bz2");
        for name in ["text.gz", "text.zst", "text.xz", "text.bz2", "blocks.bz2", "blocks.xz"] {
            for allowed in [1, 3] {
                // The full pipe holds vici inside the file.
                let mut vici = dir.start(&format!("vici caesar 0 {name} -j{allowed}"));
                vici.receive(1 << 20);
                let workers = if allowed > 1 { allowed } else { 0 };
                eventually(|| (threads(&vici) > workers).then_some(()));
                let of_liblzma = if name == "blocks.xz" { workers } else { 0 };
                let others = threads(&vici) - 1 - workers;
                assert!(others <= of_liblzma, "{name}: {others}");
            }
        }
    }

    #[test]
    fn two_xz_files_on_two_threads_get_none_of_liblzmas() {
        let dir = Scratch::new();
        dir.ok(BLOCKS);
        for _ in 0..10 {
            let mut vici = dir.start("vici caesar 0 blocks.xz blocks.xz -j2");
            vici.receive(1 << 20);
            assert_eq!(threads(&vici), 1 + 2);
        }
    }

    #[test]
    fn a_thread_that_is_refused_to_liblzma_means_one_thread() {
        let dir = Scratch::new();
        dir.ok(BLOCKS);
        // Its threads take the size of their stacks from this limit: room for none, then for one.
        for stack in [3_000_000, 1_200_000] {
            let limits = format!("ulimit -v 2000000 -s {stack}");
            dir.ok(&format!("{limits}; vici caesar 0 blocks.xz -j3 | cmp - text"));
        }
    }

    #[test]
    fn parts_that_expand_a_thousandfold_take_little_memory() {
        if !has("a test of memory", "time") {
            return;
        }
        let dir = Scratch::new();
        // The noise makes the file too large to be read at once.
        dir.write("part", noise(60_000));
        dir.ok("truncate -s 200M part");
        for end in ENDS {
            dir.ok(&format!("vici caesar 0 --binary part -o part.{end}"));
            dir.ok(&format!("for n in {{1..6}}; do cat part.{end}; done >all"));
            let peak = peak(&dir, "vici caesar 1 --binary all -j2");
            assert!(peak < 160, "{end}: {peak} MiB");
        }
    }
}
