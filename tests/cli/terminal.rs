//! What only a terminal shows. `script`, from util-linux, provides one.

#![cfg(target_os = "linux")]

use crate::support::{DEFEAT, Scratch};

const SLOW: &str = "(for _ in 1 2 3 4 5 6; do echo a; sleep 0.25; done)";

fn on_terminal(dir: &Scratch, script: &str) -> String {
    dir.write("script", script);
    dir.ok("script -qec 'bash script' /dev/null")
}

#[test]
fn progress_shows_on_a_terminal_that_the_output_leaves_free() {
    let dir = Scratch::new();
    // This is more than a pipe holds, so the pauses begin only once vici is reading.
    let feed = format!("(vici gen text --size 2M; {SLOW})");
    assert!(on_terminal(&dir, &format!("{feed} | vici caesar 1 -o out")).contains("B/s"));
    assert_eq!(on_terminal(&dir, &format!("{SLOW} | vici caesar 1")), "b\r\n".repeat(6));
    assert_eq!(dir.ok(&format!("{SLOW} | vici caesar 1 -o out")), "");
}

#[test]
fn the_bar_counts_the_files_of_a_folder() {
    let dir = Scratch::new();
    (1..=3000).for_each(|number| dir.write(format!("d/{number}"), "a"));
    // Each pipe holds vici until the bar is due, and tells that it has come that far.
    let pipes = "mkdir out; mkfifo out/1200 out/1201";
    let readers = "exec 3<out/1200; sleep 1; cat out/1201";
    dir.write("d/1201", "");
    let shown =
        on_terminal(&dir, &format!("{pipes}; ({readers}) & vici caesar 1 d --out-dir out -j1"));
    assert!(shown.contains(" 1,20") && shown.contains(" of 3,000 "), "{shown}");
}

#[test]
fn explain_has_bars_and_colour_and_honours_no_color() {
    let dir = Scratch::with(&[("case", DEFEAT)]);
    let coloured = on_terminal(&dir, "vici conquest case --explain");
    assert!(coloured.contains("\x1b[32m██████████"), "{coloured}");
    let plain = on_terminal(&dir, "NO_COLOR=1 vici conquest case --explain");
    assert!(plain.contains("50 █████░░░░░") && !plain.contains('\x1b'), "{plain}");
}
