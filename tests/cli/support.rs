//! Runs shell lines in a scratch folder, with `vici` on the path.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub const VICI: &str = env!("CARGO_BIN_EXE_vici");
/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub const DEFEAT: &str = "3 100\nA 50\nD 10\nA 100\nA 90\nD 0\nA 0\n";
pub const VICTORY: &str = "4 100\nD 10\nD 20\nD 30\nD 30\nD 10\nD 20\nD 30\nD 40\n";
pub const TIE: &str = "2 100\nA 99\nA 99\nD 1\nA 1\n";

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new();
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = File::create(&path).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
        // A child that another test is starting may have a copy of the descriptor, which vici would
        // take for a writer. The lock lasts until every copy is closed.
        file.lock().unwrap();
        drop(file);
        File::open(path).unwrap().lock_shared().unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in the folder, hidden ones included.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.path("")).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, script: &str) -> Command {
        let path = format!(
            "{}:{}",
            Path::new(VICI).parent().unwrap().display(),
            env::var("PATH").unwrap()
        );
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-c", script]).current_dir(self.path("")).env("PATH", path);
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").env("TERM", "xterm");
        command
    }

    pub fn run(&self, script: &str) -> Ran {
        let output = self.command(script).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The output of a script that succeeds and says nothing on stderr.
    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        let ran = self.run(script);
        assert!(ran.code == Some(0) && ran.stderr.is_empty(), "{script}: {ran:#?}");
        ran.stdout
    }

    /// The output of a script that exits with 2 and says `message` on stderr.
    #[track_caller]
    pub fn fails(&self, script: &str, message: &str) -> String {
        let ran = self.run(script);
        assert!(ran.code == Some(2) && ran.stderr.contains(message), "{script}: {ran:#?}");
        ran.stdout
    }

    /// The output of a check that exits with 1.
    #[track_caller]
    pub fn faults(&self, script: &str) -> String {
        let ran = self.run(script);
        assert_eq!(ran.code, Some(1), "{script}: {ran:#?}");
        ran.stdout
    }

    /// Starts one command, with pipes on all three streams.
    pub fn start(&self, command: &str) -> Live {
        // vici leaves a signal ignored if it starts so, as it would under `nohup cargo test`.
        let reset = if cfg!(target_os = "linux") { "env --default-signal" } else { "" };
        let mut command = self.command(&format!("exec {reset} {command}"));
        Live(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }
}

pub struct Live(pub Child);

impl Live {
    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// Waits for `len` bytes of output, with the input still open.
    pub fn receive(&mut self, len: usize) -> Vec<u8> {
        let (mut stdout, (done, result)) = (self.0.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || {
            let mut bytes = vec![0; len];
            stdout.read_exact(&mut bytes).unwrap();
            done.send((stdout, bytes))
        });
        let (stdout, bytes) = result.recv_timeout(PATIENCE).expect("the output was held back");
        self.0.stdout = Some(stdout);
        bytes
    }

    /// The threads of its pool.
    #[cfg(target_os = "linux")]
    pub fn workers(&self) -> usize {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id())).unwrap();
        let names = threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("comm")).ok());
        names.filter(|name| name.starts_with("vici-")).count()
    }

    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("bash")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Waits for the exit, with the input still open, and returns it with stderr.
    pub fn exit(&mut self) -> (std::process::ExitStatus, String) {
        let status = eventually(|| self.0.try_wait().unwrap());
        (status, std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap())
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[track_caller]
pub fn eventually<T>(mut ready: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "waited in vain");
        thread::sleep(Duration::from_millis(5));
    }
}

/// The peak resident memory of a command, in MiB.
#[cfg(target_os = "linux")]
pub fn peak(dir: &Scratch, command: &str) -> u64 {
    let kibibytes = dir.ok(&format!("env time -f %M {command} 2>&1 >/dev/null"));
    kibibytes.trim().parse::<u64>().unwrap() >> 10
}

/// `text` with a BOM, as Notepad's "Unicode" saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

/// Whether the machine has `tool`. If not, says that `what` is skipped, or fails if it may not be.
pub fn has(what: &str, tool: &str) -> bool {
    // A runtime's stub may be there without the runtime, so it has to run.
    let flag = match tool {
        "javac" => "-version",
        "go" => "version",
        "mkfs.ext4" | "mkfs.xfs" => "-V",
        _ => "--version",
    };
    let is_there = Command::new(tool).arg(flag).output().is_ok_and(|ran| ran.status.success());
    if !is_there {
        assert!(env::var_os("VICI_TEST_ALL").is_none(), "{tool} is not installed");
        skip(what, &format!("{tool} is not installed"));
    }
    is_there
}

pub fn skip(what: &str, reason: &str) {
    // The test harness would hide what `eprintln!` writes.
    std::io::stderr().write_all(format!("SKIPPED {what}: {reason}\n").as_bytes()).unwrap();
}
