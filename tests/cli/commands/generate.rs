//! `vici gen`.

use crate::support::Scratch;

#[test]
fn a_seed_gives_the_same_bytes_on_any_thread_count_and_in_every_release() {
    let dir = Scratch::new();
    for (what, sum) in [
        ("text", "2972137482 3000000"),
        ("caesar", "3000833693 2998283"),
        ("conquest", "1469872751 2996373"),
        ("conquest --shape long", "4190841163 3000897"),
        ("conquest --shape tiny", "926169601 3000044"),
        ("conquest --shape giant", "2430720058 2999868"),
        ("caesar --shape short", "548900704 2999998"),
        ("conquest --shape untidy", "3070350741 3010349"),
        ("conquest --shape wide", "525179474 2998876"),
    ] {
        let sum_with =
            |how| dir.ok(&format!("vici gen {what} --size 3M {how} | cksum")).trim().to_owned();
        assert_eq!([sum_with("--seed 7 -j1"), sum_with("--seed 7 -j5")], [sum; 2], "{what}");
        assert_ne!(sum_with("--seed 8"), sum);
    }
}

#[test]
fn gen_keeps_to_the_limits() {
    let dir = Scratch::new();
    assert_eq!(dir.ok("vici gen conquest --size 0; vici gen conquest --shape giant --size 0"), "");
    assert_eq!(
        dir.ok("vici gen conquest --size 1 | vici judge validate conquest"),
        "1 input, 0 faults\n"
    );
    dir.fails("vici gen conquest --shape giant --size 2G", "at most 10^8 rounds");
    dir.fails("vici gen text --shape tiny", "--shape");
    dir.fails("vici gen caesar --shape wide", "`vici gen conquest` only");
    dir.fails("vici gen conquest --shape short", "`vici gen caesar` only");
}

#[test]
fn gen_compresses_at_the_level_asked() {
    let dir = Scratch::new();
    dir.ok("vici gen text --level 0 -o stored.gz && vici gen text --level 9 -o small.gz");
    dir.ok("cmp <(gzip -dc stored.gz) <(gzip -dc small.gz)");
    assert_eq!(dir.ok("find . -name '*.gz' -size -500k"), "./small.gz\n");
}

#[test]
fn each_shape_holds_what_it_says() {
    let dir = Scratch::new();
    let distinct = |what: &str, awk: &str| {
        dir.ok(&format!("vici gen {what} --size 100K | awk '{awk}' | sort -nu | xargs"))
    };
    assert_eq!(distinct("caesar --shape short", "{ print NF - 1 }"), "1 2 3 4 5 6 7 8\n");
    assert_eq!(distinct("conquest --shape wide", "/^[AD]/ { print length($2) }"), "7 8 9 10\n");
    assert_eq!(distinct("conquest --shape untidy", "/^ .*\\t.* $/ { print NF }"), "2\n");
}
