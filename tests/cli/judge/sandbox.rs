//! What a confined program can reach. Each test aims only at files, processes and sockets of its own.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::{UnixDatagram, UnixListener};

use super::support::{SHELL, fields};
use crate::support::{Scratch, eventually, has};

const GRADE: &str = "vici judge grade any --set s --languages l.toml --time-limit 60 --json";
const TEST: &str = "vici judge test any --set s --languages l.toml --time-limit 60 --json";

/// It has Landlock report the version in `$LANDLOCK`, or fail if that is 0.
const OLDER_KERNEL: &str = "#define _GNU_SOURCE
    #include <dlfcn.h>\n#include <errno.h>\n#include <stdlib.h>\n#include <sys/syscall.h>
    static long (*real)(long, ...), version;
    __attribute__((constructor)) static void start(void) {
        real = dlsym(RTLD_NEXT, \"syscall\"), version = atoi(getenv(\"LANDLOCK\"));
    }
    long syscall(long call, long a, long b, long c, long d, long e, long f) {
        if (call != SYS_landlock_create_ruleset || (int)c != 1) return real(call, a, b, c, d, e, f);
        errno = ENOSYS;
        return version ? version : -1;
    }";

/// The set `s`, whose one answer is `ok`, and a private file.
fn scratch() -> Scratch {
    Scratch::with(&[("s/1.in", "1\n"), ("s/1.out", "ok\n"), ("l.toml", SHELL), ("diary", "mine")])
}

/// The start of a command that sees this version of Landlock.
fn with_landlock(dir: &Scratch, version: u32) -> String {
    dir.write("older.c", OLDER_KERNEL);
    dir.ok("cc -shared -fPIC older.c -o older.so -ldl");
    format!("LD_PRELOAD=$PWD/older.so LANDLOCK={version}")
}

/// Writes a Python program for each line, in which `HERE` is the scratch folder. It prints `ok` if the
/// line fails with an error of the system's.
fn write_attempts(dir: &Scratch, lines: &[&str]) {
    for (number, line) in lines.iter().enumerate() {
        let program = format!(
            "import ctypes, fcntl, os, resource, signal, socket\nHERE = {:?}
try:\n    {line}\n    print('done')\nexcept OSError:\n    print('ok')",
            dir.path("")
        );
        dir.write(format!("c/{number}.py"), program);
    }
}

/// Each line must fail in the sandbox, with the oldest Landlock too, and work outside it.
#[track_caller]
fn assert_stopped(dir: &Scratch, lines: &[&str]) {
    write_attempts(dir, lines);
    for kernel in [String::new(), with_landlock(dir, 1)] {
        let ran = dir.run(&format!("{kernel} {GRADE} c 7>>diary"));
        assert_eq!(fields(&ran, &["verdict", "detail"]), vec!["AC "; lines.len()], "{kernel}");
        assert_eq!(dir.read("diary") + &dir.read("s/1.out"), "mineok\n");
    }
    let ran = dir.run(&format!("{GRADE} c --no-sandbox -j1 7>>diary"));
    let done = "1.in: expected \"ok\", found \"done\"";
    assert_eq!(fields(&ran, &["detail"]), vec![done; lines.len()]);
}

#[test]
fn it_reads_neither_the_set_nor_a_classmate_nor_the_users_files() {
    if has("the sandbox", "python3") {
        let lines = [
            "open(HERE + 's/1.out')",
            "open(HERE + 'c/0.py')",
            "open(HERE + 'diary')",
            "os.listdir(HERE)",
            // The other submissions are built there.
            "os.listdir(os.path.dirname(os.getcwd()))",
            "os.symlink(HERE + 'diary', 'link'); open('link')",
            "open(f'/proc/{os.getppid()}/environ').read()",
            "open(f'/proc/{os.getppid()}/cmdline').read()",
            "os.listdir('/etc')",
        ];
        assert_stopped(&scratch(), &lines);
    }
}

#[test]
fn it_writes_nowhere_else() {
    if has("the sandbox", "python3") {
        let dir = scratch();
        // It may read this folder, as it may its toolchain.
        dir.write("l.toml", "[python]\nread = ['shared']");
        dir.write("shared/a", "text");
        dir.write("shared/b", "text");
        let lines = [
            "open(HERE + 's/1.out', 'a')",
            "open(HERE + 'new', 'w')",
            "open(__file__, 'a')",
            "os.write(7, b'')",
            "os.link(HERE + 'diary', 'link')",
            "os.memfd_create('shared')",
            "os.truncate(HERE + 'shared/a', 0)",
            "os.open(HERE + 'shared/a', os.O_RDONLY | os.O_TRUNC)",
            "os.remove(HERE + 'shared/b')",
        ];
        assert_stopped(&dir, &lines);
    }
}

#[test]
fn it_changes_no_other_files_mode_or_times() {
    let dir = scratch();
    let diary = dir.path("diary");
    let program =
        format!("chmod 0 {diary:?}; touch -c -d 2001-01-01 {diary:?}; touch own && echo ok");
    dir.write("a.sh", program);
    let describe = "stat -c '%a %Y' diary";
    let before = dir.ok(describe);
    dir.ok(&format!("{GRADE} a.sh"));
    assert_eq!(dir.ok(describe), before);
    dir.ok(&format!("{GRADE} a.sh --no-sandbox"));
    assert!(dir.ok(describe).starts_with("0 978"));
}

#[test]
fn it_has_no_network() {
    if !has("the sandbox", "python3") {
        return;
    }
    let dir = scratch();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let _local = (UnixListener::bind(dir.path("stream")), UnixDatagram::bind(dir.path("datagram")));
    let [tcp_port, udp_port] = [tcp.local_addr(), udp.local_addr()].map(|it| it.unwrap().port());
    let lines = [
        &format!("socket.socket().connect(('127.0.0.1', {tcp_port}))"),
        &format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp_port}))"),
        "socket.socket(socket.AF_UNIX).connect(HERE + 'stream')",
        "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', HERE + 'datagram')",
    ];
    assert_stopped(&dir, &lines);
}

#[test]
fn it_reaches_no_other_process() {
    if !has("the sandbox", "python3") {
        return;
    }
    let dir = scratch();
    let bystander = dir.start("sleep 600");
    let pid = bystander.0.id();
    let tgkill = format!("ctypes.CDLL(None).syscall({}, {pid}, {pid}, 18)", libc::SYS_tgkill);
    let lines = [
        &format!("os.kill({pid}, signal.SIGCONT)"),
        &format!("{tgkill} and os.close(-1)"),
        &format!("fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {pid})"),
        &format!("resource.prlimit({pid}, resource.RLIMIT_CORE, (0, 0))"),
        &format!("os.pidfd_open({pid})"),
    ];
    assert_stopped(&dir, &lines.map(String::as_str));
}

#[test]
fn it_signals_itself_on_any_kernel() {
    let dir = scratch();
    dir.write("a.sh", "trap 'echo ok' USR1; kill -USR1 $$");
    dir.write("child.sh", "sleep 600 & kill $! && echo ok");
    dir.ok(&format!("{GRADE} a.sh child.sh"));
    dir.ok(&format!("{} {GRADE} a.sh", with_landlock(&dir, 5)));
}

#[test]
fn it_does_not_outlive_its_run() {
    let dir = scratch();
    let seconds = format!("600.{}", std::process::id());
    let child = format!("setsid sh -c ': >on; exec sleep {seconds}' &");
    dir.write("a.sh", format!("{child} until [ -e on ]; do sleep 0.01; done; echo ok"));
    dir.ok(&format!("{GRADE} a.sh"));
    eventually(|| (dir.run(&format!("pgrep -xf 'sleep {seconds}'")).code == Some(1)).then_some(()));
}

#[test]
fn it_has_a_small_environment_and_its_input_by_name() {
    let dir = scratch();
    let names = "env | cut -d= -f1 | grep -vx 'PWD\\|SHLVL\\|_' | sort | tr '\\n' ,";
    dir.write("a.sh", format!("{names}; cat /dev/stdin >/dev/stdout; [ $HOME = $PWD ]"));
    dir.write("s/1.out", "HOME,LC_ALL,PATH,TMPDIR,USER,VICI,1");
    dir.ok(&format!("{TEST} a.sh"));
    dir.faults(&format!("{TEST} a.sh --no-sandbox"));
    dir.ok(&format!("{TEST} -- sh -c 'cat s/1.out'"));
}

#[test]
fn its_memory_files_and_processes_are_bounded() {
    let dir = scratch();
    let hog = "#include <pthread.h>\n#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>
        char *volatile kept;
        void *fill(void *it) { for (int n = 0; n < 40; n++) memset(kept = malloc(1 << 26), 1, 1 << 26); pause(); }
        int main() { pthread_t thread; pthread_create(&thread, 0, fill, 0); pthread_exit(0); }";
    let parent =
        "#include <unistd.h>\nint main() { for (int n = 0; n < 1100 && fork(); n++); pause(); }";
    dir.write("c/0.sh", "[ $(ulimit -Hn) -le 1024 ] && ! fallocate -l 1 a && echo ok");
    dir.write("c/1.c", hog);
    dir.write("c/2.c", parent);
    dir.write("c/3.sh", "truncate -s 256M a || exit 9; rm a; exec truncate -s 257M a");
    dir.write("c/4.sh", "truncate -s 100M a b c; sleep 600");
    dir.write(
        "c/5.sh",
        "truncate -s 100M a b; exec 3<a 4<b; rm a b; truncate -s 100M c; sleep 600",
    );
    assert_eq!(
        fields(&dir.run(&format!("{GRADE} c")), &["verdict", "detail"]),
        [
            "AC ",
            "MLE 1.in: over 2147.5 MB",
            "RTE 1.in: stopped at 1024 processes and threads",
            "RTE 1.in: signal: 25 (SIGXFSZ)",
            "RTE 1.in: stopped at 256 MiB of files",
            "RTE 1.in: stopped at 256 MiB of files",
        ]
    );
}

#[test]
fn compilers_checkers_and_runtimes_have_bounded_memory_too() {
    let dir = scratch();
    let hog = "#include <stdlib.h>\n#include <string.h>\nchar *volatile kept;
        int main() { for (int n = 0; n < 40; n++) memset(kept = malloc(1 << 26), 1, 1 << 26); }";
    dir.write("hog.c", hog);
    dir.write("a.sh", "echo ok");
    dir.ok("cc hog.c -o hog");
    dir.fails(&format!("{GRADE} a.sh --checker hog"), "stopped at 2 GiB of memory");
    dir.write("l.toml", format!("{SHELL}compile = ['./hog']"));
    assert!(dir.faults(&format!("{GRADE} a.sh")).contains("compiler was stopped at 2 GiB"));
    dir.write(
        "l.toml",
        "[sh]\nextensions = ['sh']\nrun = ['./hog', '{memory}']\nheap_limit_only = true",
    );
    let ran = dir.run(&format!("{GRADE} a.sh --memory-limit 64MiB"));
    assert_eq!(fields(&ran, &["verdict", "detail"]), ["MLE 1.in: over 1140.9 MB"]);
}

#[test]
fn a_runtime_that_limits_its_heap_is_told_the_default() {
    let dir = scratch();
    dir.write(
        "l.toml",
        "[sh]\nextensions = ['sh']\nrun = ['echo', '{memory}']\nheap_limit_only = true",
    );
    dir.write("s/1.out", "2048");
    dir.ok(&format!(": >a.sh; {GRADE} a.sh"));
}

#[test]
fn whatever_it_leaves_is_removed() {
    let dir = scratch();
    dir.write(
        "a.c",
        "#include <sys/stat.h>\n#include <unistd.h>
        int main() { mkdir(\"shut\", 0); for (int n = 0; n < 3000; n++) mkdir(\"d\", 0300), chdir(\"d\"); }",
    );
    dir.faults(&format!("mkdir tmp; TMPDIR=tmp {GRADE} a.c"));
    dir.ok("rmdir tmp");
}

#[test]
fn a_compiler_is_confined_too() {
    let dir = scratch();
    let program = "int puts(const char *);\nint main() { puts(\"ok\"); }";
    dir.write("c/ann.c", program);
    dir.write("c/bob.c", "#include \"ann.c\"");
    assert_eq!(fields(&dir.run(&format!("{GRADE} c")), &["verdict"]), ["AC", "CE"]);
    assert!(dir.faults(&format!("{TEST} c/bob.c")).contains("see --no-sandbox"));
    dir.ok(&format!("{GRADE} c --no-sandbox"));

    // To `test`, the headers that a source names are part of it.
    dir.write("own/a.c", "#include \"lib/a.h\"");
    dir.write("own/lib/a.h", "#include \"b.h\"");
    dir.write("own/lib/b.h", program);
    dir.ok(&format!("{TEST} own/a.c"));
    dir.faults(&format!("{GRADE} own/a.c"));
    dir.write("l.toml", "[c]\nread = ['own/lib']");
    dir.ok(&format!("{GRADE} own/a.c"));
}

#[test]
fn a_checker_reads_its_case_and_no_more() {
    let dir = scratch();
    dir.write("a.sh", "echo ok");
    let check = format!("#!/bin/sh\ncmp -s $2 $3 && ! cat {:?} 2>/dev/null", dir.path("s/1.out"));
    for checker in ["k.sh", "s/script"] {
        dir.write(checker, &check);
        dir.ok(&format!("chmod +x {checker}; {GRADE} a.sh --checker {checker}"));
        dir.ok(&format!("{TEST} a.sh --checker {checker}"));
        dir.faults(&format!("{GRADE} a.sh --checker {checker} --no-sandbox"));
    }

    dir.write("p/problem.yaml", "validation: custom");
    dir.ok("mkdir p/data; cp -R s p/data/secret");
    dir.write("p/output_validators/v/build", "#!/bin/sh\ncp source run; chmod +x run");
    let link = format!("#!/bin/sh\nln -s {:?} $3judgemessage.txt; exit 43", dir.path("diary"));
    dir.write("p/output_validators/v/source", link);
    let ran = dir.run("vici judge grade any a.sh --set p --set-checker --languages l.toml --json");
    assert_eq!(fields(&ran, &["detail"]), ["data/secret/1.in: the checker rejects it"]);
}

#[test]
fn a_toolchain_may_be_anywhere_and_shows_only_itself() {
    let dir = scratch();
    let tool =
        "#!/bin/sh\ncd \"$(dirname \"$0\")/..\"; . ./lib/words; . ./share/tool-1/words; . \"$1\"";
    dir.write("home/bin/tool", tool);
    dir.write("home/lib/words", "o=o");
    dir.write("home/share/tool-1/words", "k=k");
    dir.write("home/share/toolbox", "mine");
    dir.write("home/credentials", "mine");
    dir.write("a.x", "cat credentials share/toolbox 2>/dev/null; echo $o$k");
    let table = "[x]\nextensions = ['x']\nrun = ['tool', '{source}']\n";
    dir.write("l.toml", table);
    dir.ok(&format!("chmod +x home/bin/tool; PATH=$PWD/home/bin:$PATH {GRADE} a.x"));

    // A version manager's shim, which works only with the user's environment.
    dir.write("shims/tool", "#!/bin/sh\necho $VERSION/bin/tool");
    dir.write("l.toml", format!("{table}locate = ['tool']"));
    dir.ok(&format!("chmod +x shims/tool; VERSION=$PWD/home PATH=$PWD/shims:$PATH {GRADE} a.x"));

    dir.write("b.x", "cat \"$NOTES\"");
    dir.write("home/notes", "ok");
    let table = "[x]\nextensions = ['x']\nrun = ['sh', '{source}']\nenv.NOTES = '~/notes'\n";
    dir.write("l.toml", format!("{table}read = ['~/notes']"));
    dir.ok(&format!("HOME=$PWD/home {GRADE} b.x"));
}

#[test]
fn nothing_is_graded_if_the_set_or_the_class_could_be_read() {
    let dir = scratch();
    dir.write("open/a.sh", "echo ok");
    dir.write("open/1.out", "ok");
    dir.write("a.sh", "echo ok");
    dir.write("l.toml", "[sh]\nextensions = ['sh']\nrun = ['sh', '{source}']\nread = ['open']");
    dir.ok(&format!("{GRADE} a.sh"));
    for command in [
        format!("{GRADE} a.sh open/a.sh"),
        format!("TMPDIR=open {GRADE} a.sh"),
        format!("ln -sf ../open/1.out s/1.out; {GRADE} a.sh"),
        format!("{TEST} a.sh"),
    ] {
        assert_eq!(dir.fails(&command, "/open, which every program may read; move it"), "");
    }
    dir.ok(&format!("{GRADE} a.sh --no-sandbox"));
}

#[test]
fn where_nothing_can_be_confined_grade_refuses_and_test_says_so() {
    let dir = scratch();
    dir.write("a.sh", "echo ok");
    let kernel = with_landlock(&dir, 0);
    dir.fails(&format!("{kernel} {GRADE} a.sh"), "pass --no-sandbox");
    dir.ok(&format!("{kernel} {GRADE} a.sh --no-sandbox"));
    let ran = dir.run(&format!("{kernel} {TEST} a.sh"));
    assert!(ran.code == Some(0) && ran.stderr.contains("cannot confine programs"), "{ran:?}");
    dir.ok(&format!("{kernel} {TEST} -- echo ok"));

    // Code of the set's own runs unconfined only if the user asks for it.
    dir.write("s/check.sh", "true");
    dir.fails(&format!("{kernel} {TEST} -- echo ok"), "pass --no-sandbox");
    for flag in ["--set-checker", "--no-sandbox"] {
        assert_eq!(dir.run(&format!("{kernel} {TEST} {flag} -- echo no")).code, Some(0));
    }
}
