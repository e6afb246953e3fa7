//! A program on a system without process groups. Its children are not killed, nor its usage known.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use tempfile::{NamedTempFile, TempDir};

use super::result::{CapturedOutput, Footprint, Usage};

pub fn prepare(builder: &mut tempfile::Builder, parent: &Path, _stack: u64) -> io::Result<TempDir> {
    builder.tempdir_in(parent)
}

/// vici handles no signal here, so `action` is never called.
pub fn on_interrupt(_action: Option<Box<dyn FnOnce() + Send>>) {}

pub struct Process {
    child: Child,
    /// stdout and stderr. Unlike a pipe, a file can be read without blocking.
    files: [NamedTempFile<File>; 2],
}

impl Process {
    pub fn spawn(
        mut command: Command,
        redirected: Option<Stdio>,
        confine: impl FnOnce(&mut Command) -> io::Result<()>,
    ) -> io::Result<Self> {
        confine(&mut command)?;
        let files = [NamedTempFile::new()?, NamedTempFile::new()?];
        let stdout = redirected.unwrap_or(files[0].reopen()?.into());
        let child = command.stdout(stdout).stderr(files[1].reopen()?).spawn()?;
        Ok(Self { child, files })
    }

    /// Waits up to `timeout`, and reads the new output. Returns whether it has exited.
    pub fn wait(&mut self, timeout: Duration, output: &mut CapturedOutput) -> io::Result<bool> {
        std::thread::sleep(timeout.min(Duration::from_millis(1)));
        self.drain(output)?;
        Ok(self.child.try_wait()?.is_some())
    }

    pub(super) fn footprint(&self, _is_bounded: bool) -> Footprint {
        Footprint::default()
    }

    pub fn nameless_bytes(&self) -> u64 {
        0
    }

    pub fn run_queue_time(&self) -> Option<Duration> {
        None
    }

    pub fn is_runnable(&self) -> bool {
        false
    }

    pub fn cpu_time(&self) -> Duration {
        Duration::ZERO
    }

    pub fn finish(mut self, output: &mut CapturedOutput) -> io::Result<(ExitStatus, Usage)> {
        let _ = self.child.kill();
        let status = self.child.wait()?;
        self.drain(output)?;
        Ok((status, Usage::default()))
    }

    /// Reads no more than the files hold now, however fast they grow.
    fn drain(&mut self, output: &mut CapturedOutput) -> io::Result<()> {
        for (file, buffer) in self.files.iter().zip([&mut output.stdout, &mut output.stderr]) {
            file.take(file.as_file().metadata()?.len()).read_to_end(buffer)?;
        }
        output.trim_stderr();
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
