//! A program on a system without process groups. Its children are not stopped, nor its usage known.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use tempfile::{NamedTempFile, TempDir};

use super::result::{Output, Usage};

pub fn prepare(builder: &mut tempfile::Builder, parent: &Path, _stack: u64) -> io::Result<TempDir> {
    builder.tempdir_in(parent)
}

pub struct Process {
    child: Child,
    /// Standard output and standard error. Unlike a pipe, a file can be read without blocking.
    files: [NamedTempFile<File>; 2],
}

impl Process {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let files = [NamedTempFile::new()?, NamedTempFile::new()?];
        let child = command.stdout(files[0].reopen()?).stderr(files[1].reopen()?).spawn()?;
        Ok(Self { child, files })
    }

    /// Waits up to `patience` for output, or for the exit, which is a break.
    pub fn wait(&mut self, patience: Duration, output: &mut Output) -> io::Result<ControlFlow<()>> {
        std::thread::sleep(patience.min(Duration::from_millis(1)));
        self.collect(output)?;
        Ok(self.child.try_wait()?.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(())))
    }

    pub fn memory(&self) -> u64 {
        0
    }

    pub fn time_without_a_core(&self) -> Option<Duration> {
        None
    }

    pub fn is_runnable(&self) -> bool {
        false
    }

    pub fn cpu_time(&self) -> Duration {
        Duration::ZERO
    }

    pub fn finish(mut self, output: &mut Output) -> io::Result<(ExitStatus, Option<Usage>)> {
        let _ = self.child.kill();
        let status = self.child.wait()?;
        self.collect(output)?;
        Ok((status, None))
    }

    /// Reads no more than the files hold now, however fast they grow.
    fn collect(&mut self, output: &mut Output) -> io::Result<()> {
        for (file, into) in self.files.iter().zip([&mut output.stdout, &mut output.stderr]) {
            file.take(file.as_file().metadata()?.len()).read_to_end(into)?;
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
