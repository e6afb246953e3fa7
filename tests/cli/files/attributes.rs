//! What a new file has of the old one, or of its input: times, rights and extended attributes.

use std::fs;

use crate::support::Scratch;

#[test]
fn keep_times_gives_each_output_the_time_of_its_input() {
    for (how, output) in [
        ("-i d", "d/f"),
        ("d --out-dir out", "out/f"),
        ("d/f -o d/f", "d/f"),
        ("d/f -o new.gz", "new.gz"),
        ("d/f -o d/other", "d/other"),
    ] {
        for input in ["printf a", "printf a | gzip"] {
            let dir = Scratch::with(&[("d/other", "a")]);
            let time = |name| fs::metadata(dir.path(name)).unwrap().modified().unwrap();
            dir.ok(&format!("{input} >d/f && touch -d 2001-02-03T04:05:06.123456789 d/f"));
            let before = time("d/f");
            dir.ok(&format!("vici caesar 1 {how} --keep-times"));
            assert_eq!(time(output), before, "{how}");
            assert_eq!(dir.ok(&format!("vici caesar 0 {output}")), "b");
            dir.ok(&format!("vici caesar 1 {how}"));
            assert_ne!(time(output), before, "{how}");
        }
    }
}

#[test]
fn keep_times_is_refused_where_no_one_time_can_be_kept() {
    let dir = Scratch::with(&[("d/f", "a")]);
    for how in ["d/f", "d/f -o -", "d -o out", "d/f d/f -o out", "-o out <d/f", "--text a -o out"] {
        assert_eq!(
            dir.fails(&format!("vici caesar 1 {how} --keep-times"), "--keep-times needs"),
            ""
        );
    }
    assert_eq!(dir.names(), ["d"]);
}

#[cfg(target_os = "linux")]
pub mod linux {
    use std::os::unix::fs::{MetadataExt, chown};
    use std::path::Path;

    use rustix::fs::{XattrFlags, getxattr, setxattr};

    use super::*;

    pub const ACL: &str = "system.posix_acl_access";

    /// The owner and user 1234 may read and write, and the group may not. The mode shows as 0660.
    pub fn acl() -> Vec<u8> {
        let mut bytes = 2_u32.to_le_bytes().to_vec();
        for (tag, rights, id) in [(1, 6, !0), (2, 6, 1234), (4, 0, !0), (16, 6, !0), (32, 0, !0)] {
            bytes.extend(u16::to_le_bytes(tag));
            bytes.extend(u16::to_le_bytes(rights));
            bytes.extend(u32::to_le_bytes(id));
        }
        bytes
    }

    pub fn set(path: &Path, name: &str, value: &[u8]) {
        setxattr(path, name, value, XattrFlags::empty())
            .expect("$TMPDIR must allow xattrs and ACLs");
    }

    pub fn get(path: &Path, name: &str) -> Option<Vec<u8>> {
        let mut value = [0; 4096];
        getxattr(path, name, &mut value).ok().map(|len| value[..len].to_vec())
    }

    fn mode(dir: &Scratch, name: impl AsRef<Path>) -> u32 {
        fs::metadata(dir.path(name)).unwrap().mode() & 0o777
    }

    #[test]
    fn a_replaced_file_keeps_its_extended_attributes_and_its_acl() {
        let attributes = [("user.origin", b"a\0b".to_vec()), ("user.empty", vec![]), (ACL, acl())];
        for how in ["-i d", "d/f -o d/f", "in -o d/f", "in --out-dir d"] {
            let dir = Scratch::with(&[("d/f", "a"), ("in", "a")]);
            let file = dir.path(if how.ends_with("--out-dir d") { "d/in" } else { "d/f" });
            dir.write(&file, "a");
            attributes.iter().for_each(|(name, value)| set(&file, name, value));
            dir.ok(&format!("vici caesar 1 {how}"));
            assert_eq!(fs::read(&file).unwrap(), b"b");
            assert_eq!(mode(&dir, &file), 0o660);
            for (name, value) in &attributes {
                assert_eq!(get(&file, name).as_ref(), Some(value), "{how}: {name}");
            }
        }
    }

    #[test]
    fn the_checksums_of_the_old_content_are_not_copied() {
        let dir = Scratch::with(&[("f", "a")]);
        let checksum = [&[1][..], &[7; 20]].concat();
        // Only root can set them.
        let is_set =
            |name: &&str| setxattr(dir.path("f"), *name, &checksum, XattrFlags::empty()).is_ok();
        let names: Vec<_> = ["security.ima", "security.evm"].into_iter().filter(is_set).collect();
        assert_eq!(dir.ok("vici caesar 1 -i f && cat f"), "b");
        for name in names {
            assert_ne!(get(&dir.path("f"), name).as_ref(), Some(&checksum), "{name}");
        }
    }

    #[test]
    fn a_replaced_file_gains_no_acl_from_its_folder() {
        let dir = Scratch::with(&[("d/f", "a")]);
        set(&dir.path("d"), "system.posix_acl_default", &acl());
        dir.ok("chmod 640 d/f && vici caesar 1 -i d");
        assert_eq!((get(&dir.path("d/f"), ACL), mode(&dir, "d/f")), (None, 0o640));
    }

    #[test]
    fn a_mirror_gives_no_group_what_its_input_does_not() {
        let dir = Scratch::with(&[("d/acl", "a"), ("d/group", "a")]);
        set(&dir.path("d/acl"), ACL, &acl());
        // Only root can give a file to any group.
        let is_other_group = chown(dir.path("d/group"), None, Some(5678)).is_ok();
        dir.ok("umask 022; chmod 640 d/group && vici caesar 1 d --out-dir out");
        assert_eq!(mode(&dir, "out/acl"), 0o600);
        assert_eq!(mode(&dir, "out/group"), if is_other_group { 0o600 } else { 0o640 });
    }

    #[test]
    fn only_who_may_write_a_file_and_its_folder_can_replace_it() {
        // Root is held to the rights of an owner once it has no capabilities.
        let vici = match rustix::process::geteuid().is_root() {
            true => "setpriv --bounding-set -all --inh-caps -all vici",
            false => "vici",
        };
        let dir = Scratch::with(&[("d/locked", "a"), ("d/open", "a"), ("shut/f", "a")]);
        dir.ok("chmod 444 d/locked && chmod 555 shut");
        dir.fails(&format!("{vici} caesar 1 -i d"), "d/locked: cannot write: Permission denied");
        dir.fails(&format!("{vici} caesar 1 -i shut"), "shut/f: cannot write: Permission denied");
        assert_eq!(dir.ok("chmod 755 shut; cat d/* shut/f"), "aaa");
    }
}
