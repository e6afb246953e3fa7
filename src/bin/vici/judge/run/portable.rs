//! A program on a system without process groups. Its children are not stopped, nor its memory known.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Memory, Pipes, take_pipes};

pub struct Group(Arc<Mutex<Child>>);

fn lock(child: &Mutex<Child>) -> MutexGuard<'_, Child> {
    child.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Pipes)> {
        let mut child = command.spawn()?;
        let pipes = take_pipes(&mut child);
        Ok((Self(Arc::new(Mutex::new(child))), pipes))
    }

    /// A function that returns when the program has exited.
    pub fn waiter(&self) -> impl FnOnce() + Send + 'static {
        let child = Arc::clone(&self.0);
        move || {
            while matches!(lock(&child).try_wait(), Ok(None)) {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }

    pub fn kill(&mut self) {
        let _ = lock(&self.0).kill();
    }

    pub fn reap(&mut self) -> io::Result<(ExitStatus, Option<Memory>)> {
        self.kill();
        Ok((lock(&self.0).wait()?, None))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
    }
}
