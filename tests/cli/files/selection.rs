//! Which files of a folder, and of the command line, a run takes.

use crate::support::{Scratch, TIE};

fn listed(dir: &Scratch, args: &str) -> String {
    dir.ok(&format!("vici caesar 1 {args} --dry-run | cut -f1 | xargs")).trim_end().into()
}

#[test]
fn version_control_folders_are_left_out_unless_they_are_named() {
    let names = ["r/.git/HEAD", "r/f", "r/module/.git", "r/old/.svn/1.in", "r/old/CVS/Root"];
    let dir = Scratch::with(&names.map(|name| (name, "a")));
    assert_eq!(dir.ok("vici caesar 1 -i r && cat r/f r/.git/HEAD r/module/.git"), "baa");
    assert_eq!(listed(&dir, "r"), "r/f");
    assert_eq!(listed(&dir, "r/.git r/module/.git"), "r/.git/HEAD r/module/.git");
    dir.write("r/2.in", TIE);
    assert_eq!(dir.ok("vici conquest r"), "r/2.in\tTIE\n");
}

#[test]
fn a_run_that_replaces_files_follows_no_link_of_a_folder_and_names_those_that_lead_out() {
    for how in ["-i d", "d --out-dir d"] {
        let dir = Scratch::with(&[("d/own", "a"), ("d/skipped", "a"), ("other/f", "a")]);
        dir.ok("ln -s ../other/f d/out && ln -s own d/within && ln -s skipped d/around");
        let ran = dir.run(&format!("vici caesar 1 {how} --exclude skipped"));
        let target = dir.path("other/f").canonicalize().unwrap();
        let said = "vici: d/out: left out, as this link leads out of the folder, to";
        assert_eq!((ran.code, ran.stderr), (Some(0), format!("{said} {}\n", target.display())));
        assert_eq!(dir.ok("cat d/own d/skipped other/f"), "baa");
        // A file that is named, itself or by its folder, is shifted.
        assert_eq!(dir.ok("vici caesar 1 -i d other && vici caesar 1 -i d/out && cat d/out"), "c");
    }
}

#[test]
fn exclude_follows_gitignore() {
    let names = "d/a.log d/keep.log d/sub/b.log d/sub/top d/top d/tmp/x d/y/tmp d/z.in";
    let dir = Scratch::with(&Vec::from_iter(names.split(' ').map(|name| (name, ""))));
    let globs = "--exclude '*.log' --exclude '!keep.log' --exclude /top --exclude tmp/";
    assert_eq!(listed(&dir, &format!("d {globs}")), "d/keep.log d/sub/top d/y/tmp d/z.in");
    assert_eq!(listed(&dir, "d --exclude '*' --exclude '!/top'"), "d/top");
    assert_eq!(listed(&dir, "d --exclude '*/*' --exclude '*.log'"), "d/top d/z.in");
    assert_eq!(
        listed(&dir, "$PWD/d --exclude '/*' --exclude '!/y' --exclude /tmp").matches("/d/").count(),
        1
    );
    dir.fails("vici conquest d --exclude '*.in'", "no .in files");
    dir.fails("vici caesar 1 d --exclude '[a'", "--exclude");
}

#[test]
fn exclude_protects_a_path_however_it_is_typed() {
    for args in [
        "p --exclude p/keep",
        "p --exclude p/keep/",
        "./p/ --exclude ./p/keep",
        "p --exclude ./keep",
        "p --exclude 'p/k*'",
        "$PWD/p --exclude p/keep",
        "p --exclude $PWD/p/keep",
        "p --exclude link/keep",
        "$PWD/p --exclude 'p/k*'",
        "p --exclude \"$PWD/p/*/a\"",
        "p --exclude '*' --exclude '!*/' --exclude '!?' --exclude p/keep/a",
        "p/* --exclude keep",
        "p/* --exclude p/keep",
        "p/b p/keep/a --exclude keep",
        "p/b $PWD/p/keep/a --exclude p/keep",
        "p p/keep/a --exclude a",
    ] {
        let dir = Scratch::with(&[("p/keep/a", "a"), ("p/b", "a")]);
        assert_eq!(
            dir.ok(&format!("ln -s p link; vici caesar 1 -i {args}; cat p/b p/keep/a")),
            "ba",
            "{args}"
        );
    }
    let dir = Scratch::with(&[("p/[1]", "a"), ("p/b", "a")]);
    assert_eq!(listed(&dir, "p --exclude 'p/[1]'"), "p/b");
    for command in ["vici caesar 1 -i p --exclude p", "(cd p; vici caesar 1 -i b --exclude $PWD)"] {
        let ran = dir.run(&format!("{command} && cat p/b"));
        assert!(ran.stdout == "a" && ran.stderr.contains("leaves out every path"), "{ran:?}");
    }
}

#[test]
fn an_output_among_the_inputs_is_refused_until_it_is_excluded() {
    for (args, output, result) in [
        ("d -o d/all", "d/all", "d/all"),
        ("d/* -o d/all", "d/all", "d/all"),
        ("d --out-dir d/out", "d/out", "d/out/a"),
    ] {
        let dir = Scratch::with(&[("d/a", "a")]);
        dir.ok(&format!("vici caesar 1 {args} && printf b >d/b"));
        let ran = dir.run(&format!("mv d/a d/c; vici caesar 1 {args}"));
        assert!(
            ran.code == Some(2) && ran.stderr.contains("output is among the inputs"),
            "{ran:?}"
        );
        assert_eq!(dir.read(result), "b");
        dir.ok(&format!("rm d/b; mv d/c d/a; vici caesar 2 {args} --exclude {output}"));
        assert_eq!(dir.read(result), "c");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_mirrored_folder_is_no_more_open_than_its_original() {
    use std::os::unix::fs::MetadataExt;

    use super::attributes::linux::{ACL, acl, set};

    let names = ["d/open/f", "d/own/deep/f", "d/read-only/f", "d/shared/f", "e/open/g"];
    let dir = Scratch::with(&names.map(|name| (name, "a")));
    dir.ok("chmod -R 755 d e; chmod 750 d; chmod 700 d/own e/open; chmod 555 d/read-only");
    set(&dir.path("d/shared"), ACL, &acl());
    dir.ok("umask 022; chmod u+x d/shared; vici caesar 1 d --out-dir one; vici caesar 1 d e --out-dir both");
    let mode = |name: &str| dir.path(name).metadata().unwrap().mode() & 0o777;
    let made = ["one", "one/open", "one/own", "one/own/deep", "one/read-only", "one/shared"];
    assert_eq!(made.map(mode), [0o750, 0o755, 0o700, 0o755, 0o755, 0o700]);
    dir.ok("umask 022; vici caesar 1 -j1 e/open/g d --out-dir mixed");
    assert_eq!(["both/open", "mixed"].map(mode), [0o700, 0o750]);
    dir.ok("chmod 755 one/own d/read-only; vici caesar 1 d --out-dir one");
    assert_eq!(mode("one/own"), 0o755, "a folder that was there stays as it is");
}
