//! Small file systems that really fill up. Only root can mount them.

#![cfg(target_os = "linux")]

use std::io::Read;

use crate::support::{Live, Scratch, has, skip};

/// A file system at `disk`, in a mount namespace that ends with the test.
struct Disk {
    namespace: Live,
    dir: Scratch,
}

impl Disk {
    fn new(kind: &str) -> Option<Self> {
        let what = format!("a full {kind}");
        let mount = match kind {
            "tmpfs" => "mount -t tmpfs -o size=100M none disk".to_owned(),
            _ if !has(&what, &format!("mkfs.{kind}")) => return None,
            _ => format!(
                "truncate -s 300M image; mkfs.{kind} -q image >&2; mount -o loop image disk"
            ),
        };
        let dir = Scratch::new();
        let script = format!("mkdir disk; {mount}; echo; read _");
        let mut namespace = dir.start(&format!("unshare --mount sh -ec '{script}'"));
        if namespace.0.stdout.as_mut().unwrap().read_exact(&mut [0]).is_err() {
            skip(&what, namespace.exit().1.trim());
            return None;
        }
        Some(Self { namespace, dir })
    }

    /// A command that runs `script` on the disk.
    fn command(&self, script: &str) -> String {
        let process = self.namespace.0.id();
        format!("nsenter --target {process} --mount --wd bash -c 'cd disk && {script}'")
    }

    #[track_caller]
    fn ok(&self, script: &str) -> String {
        self.dir.ok(&self.command(script))
    }
}

/// 30 MB of text are shifted with 20 MB left.
fn fills_up(kind: &str) {
    let Some(disk) = Disk::new(kind) else { return };
    disk.dir.ok("vici gen text --size 30M -o text && vici caesar 1 -j1 text >shifted");
    disk.ok("cp ../text text && mkdir out && echo old >out/text");
    disk.ok(
        "fallocate -l 20M room && { cat /dev/zero >filler; } 2>/dev/null; sync -f . && rm room",
    );
    let unchanged = "cmp text ../text && cat out/text && ls -A out";
    for threads in [1, 4] {
        for how in ["-o out/text", "-o out/new", "--out-dir out", "--in-place", "-o text"] {
            let shift = disk.command(&format!("sync -f . && vici caesar 1 -j{threads} text {how}"));
            disk.dir.fails(&shift, "cannot write: No space left on device");
            assert_eq!(disk.ok(unchanged), "old\ntext\n", "-j{threads} {how}");
        }
    }
    // The failed runs have kept none of the room.
    let part = "vici caesar 1 -j4 text --shard 1/2 -o part && cmp -n 15000000 part ../shifted";
    disk.ok(&format!("sync -f . && {part} && rm part filler && sync -f ."));
    disk.ok("vici caesar 1 -j4 text -o new && cmp new ../shifted");
    disk.ok("vici caesar 1 -j4 -i text && cmp text ../shifted");
}

#[test]
fn a_full_ext4_is_an_error_that_leaves_the_old_file() {
    fills_up("ext4");
}

#[test]
fn a_full_xfs_is_too() {
    fills_up("xfs");
}

#[test]
fn a_full_btrfs_is_too() {
    fills_up("btrfs");
}

#[test]
fn a_full_tmpfs_is_too() {
    fills_up("tmpfs");
}
