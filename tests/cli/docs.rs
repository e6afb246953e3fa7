//! Runs every `console` example of the README and the manual, as written.
//!
//! A line with `$ ` is a command, and the lines after it are what it prints on stdout and stderr.
//! In those, `…` stands for any text, and a line of only `…` for any lines. A command must exit
//! with 0, unless the next is `echo $?`, which shows its status.

use std::fs;
use std::path::Path;

use crate::support::{Scratch, has};

fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return pattern == text };
    let Some(text) = text.strip_prefix(start) else { return false };
    text.char_indices().map(|(at, _)| at).chain([text.len()]).any(|at| matches(rest, &text[at..]))
}

#[test]
fn every_example_prints_what_it_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for page in pages
        .chain([root.join("README.md")])
        .filter(|page| page.extension().is_some_and(|end| end == "md"))
    {
        // The examples of a page share a folder, with the checkout's data in it.
        let dir = Scratch::new();
        dir.ok(&format!("cp -R '{}' .", root.join("data").display()));
        let text = fs::read_to_string(&page).unwrap();
        for block in
            text.split("```console").skip(1).map(|rest| rest.split_once("\n```").unwrap().0)
        {
            if block.contains("$ parallel ") && !has("an example", "parallel") {
                continue;
            }
            let mut examples = block.split("\n$ ").skip(1).peekable();
            let mut status = 0;
            while let Some(example) = examples.next() {
                let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
                let ran =
                    dir.run(&format!("exec 2>&1; set +o pipefail; (exit {status}); {command}"));
                let printed = ran.stdout;
                status = ran.code.unwrap();
                assert!(
                    matches(shown.trim_end(), printed.trim_end()),
                    "{page:?}: {command}\n{printed}"
                );
                let is_shown = examples.peek().is_some_and(|next| next.starts_with("echo $?\n"));
                assert!(status == 0 || is_shown, "{page:?}: {command} exits with {status}");
                commands += 1;
            }
        }
    }
    assert!(commands > 20, "only {commands} examples were found");
}
