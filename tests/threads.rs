//! Jobs among a program's own threads, pools and locks. A test that needs all of a pool's workers has a
//! number of threads that no other uses.

use std::io::{self, Read, Write};
use std::ops::ControlFlow::{self, Continue};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{fs, panic, thread};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use vici::caesar::{Shift, Text};
use vici::pipeline::{self, Chunk, Cut, Job};
use vici::{Input, Options, Output, Result};

/// Calls a function in each of its methods.
struct Calling<F>(F);

impl<F: Fn() + Sync> Job for Calling<F> {
    type Product = ();
    type State = ();

    fn cut(&self, bytes: &[u8]) -> Option<Cut> {
        self.0();
        Some(Cut::Between(bytes.len()))
    }

    fn work(&self, _: Chunk<'_>, (): &mut ()) {
        self.0();
    }

    fn commit(&self, _: Chunk<'_>, (): &mut (), (): &mut ()) -> Result<ControlFlow<()>> {
        self.0();
        Ok(Continue(()))
    }
}

/// Runs a job of 100 chunks.
fn run_calling(threads: usize, callback: impl Fn() + Sync) {
    let options = Options::new().threads(threads).chunk_size(10);
    let input = Input::from_bytes(&[0; 1000]);
    assert_eq!(pipeline::run(&Calling(callback), &mut (), input, &options).unwrap(), 1000);
}

/// Shifts a text into a file, where each chunk goes to its place.
#[expect(unsafe_code)]
fn shift_into_file(threads: usize) {
    // SAFETY: no other program knows the file.
    let options = unsafe { Options::new().allow_mmap() }.threads(threads).chunk_size(512);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let mut output = Output::create(&path).unwrap();
    let input = Input::from_bytes(&[b'a'; 200_000]);
    Text::new(Shift::new(1)).run_into(input, &mut output, &options).unwrap();
    output.finish().unwrap();
    assert!(fs::read(path).unwrap() == [b'b'; 200_000]);
}

fn assert_ends(action: impl FnOnce() + Send + 'static) {
    let (done, finished) = mpsc::channel();
    thread::spawn(move || {
        action();
        done.send(())
    });
    assert_eq!(finished.recv_timeout(Duration::from_secs(120)), Ok(()));
}

/// Runs `action` `count` times under a `par_iter`, on a pool of the program's own.
fn in_own_pool(threads: usize, count: usize, action: impl Fn(usize) + Send + Sync) {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| (0..count).into_par_iter().for_each(action));
}

#[test]
fn a_job_in_the_callers_pool_runs_none_of_its_work() {
    assert_ends(|| {
        let lock = Mutex::new(());
        in_own_pool(2, 400, |number| {
            let _held = lock.lock().unwrap();
            if number % 2 == 0 { run_calling(2, || {}) } else { shift_into_file(2) }
        });
    });
}

#[test]
fn jobs_side_by_side_share_their_threads() {
    let [at_work, most] = [0, 0].map(AtomicUsize::new);
    in_own_pool(8, 8, |_| {
        run_calling(10, || {
            most.fetch_max(at_work.fetch_add(1, SeqCst) + 1, SeqCst);
            thread::sleep(Duration::from_millis(1));
            at_work.fetch_sub(1, SeqCst);
        });
    });
    // A caller works only while the pool has no room for its job.
    assert!((2..10 + 8).contains(&most.load(SeqCst)), "{most:?}");
}

#[test]
fn a_list_gives_every_thread_a_job_of_its_own() {
    assert_ends(|| {
        let begun = AtomicUsize::new(0);
        let wait_for_all = || {
            while begun.load(SeqCst) < 12 {
                thread::sleep(Duration::from_millis(1));
            }
        };
        let work = |_| {
            begun.fetch_add(1, SeqCst);
            run_calling(1, wait_for_all);
        };
        // The earlier jobs are under way by the time that an item comes.
        let items = (0..12).inspect(|_| thread::sleep(Duration::from_millis(5)));
        _ = pipeline::map_ordered(&Options::new().threads(12), items, work, Continue::<()>);
    });
}

#[test]
fn a_bare_par_iter_in_a_callback_ends() {
    let sum = || {
        let slow = |number: u32| {
            thread::yield_now();
            number
        };
        assert_eq!((0..20).into_par_iter().map(slow).sum::<u32>(), 190);
    };
    assert_ends(move || {
        for threads in [1, 2, 3, 7] {
            run_calling(threads, sum);
            (0..8).into_par_iter().for_each(|_| run_calling(threads, sum));
            let items = (0..50).inspect(|_| sum());
            let options = Options::new().threads(threads);
            _ = pipeline::map_ordered(&options, items, |_| sum(), Continue::<()>);
        }
    });
}

#[test]
fn a_job_in_a_bare_par_iter_in_a_callback_ends() {
    assert_ends(|| {
        let inner = |_| (0..4).into_par_iter().for_each(|_| run_calling(3, || {}));
        _ = pipeline::map_ordered(&Options::new().threads(3), 0..50, inner, Continue::<()>);
    });
}

#[test]
fn a_job_ends_though_the_pool_waits_for_its_callers_lock() {
    // The other job fills the pool, or all but one worker.
    for blocked in [5, 4] {
        assert_ends(move || {
            let lock = Mutex::new(());
            let waiting = AtomicUsize::new(0);
            let wait = |_| {
                waiting.fetch_add(1, SeqCst);
                drop(lock.lock().unwrap());
            };
            let options = Options::new().threads(5);
            let held = lock.lock().unwrap();
            thread::scope(|scope| {
                scope.spawn(|| pipeline::map_ordered(&options, 0..blocked, wait, Continue::<()>));
                while waiting.load(SeqCst) < blocked {
                    thread::yield_now();
                }
                run_calling(5, || {});
                shift_into_file(5);
                drop(held);
            });
        });
    }
}

#[test]
fn a_chain_of_more_jobs_than_threads_ends() {
    assert_ends(|| {
        let options = Options::new().threads(2).chunk_size(1000);
        let text = vec![b'a'; 1 << 20];
        thread::scope(|scope| {
            let mut source: Box<dyn Read + Send> = Box::new(&text[..]);
            for _ in 0..6 {
                let (reader, writer) = io::pipe().unwrap();
                let input = Input::from_reader(std::mem::replace(&mut source, Box::new(reader)));
                // The first of two items is on the pool if that has room.
                let items = [input, Input::from_bytes(b"")];
                let options = &options;
                scope.spawn(move || {
                    let shift =
                        |input| Text::new(Shift::new(1)).run(input, &writer, options).unwrap();
                    pipeline::map_ordered(options, items, shift, |_| Continue::<()>(()))
                });
            }
            assert!(io::read_to_string(source).unwrap() == "g".repeat(1 << 20));
        });
    });
}

#[test]
fn a_job_that_runs_while_its_thread_unwinds_is_whole() {
    struct ShiftOnDrop<'a>(&'a mut Vec<u8>);
    impl Drop for ShiftOnDrop<'_> {
        fn drop(&mut self) {
            let (text, options) = (vec![b'a'; 8 << 20], Options::new().threads(8));
            let slow = SlowWriter(self.0);
            Text::new(Shift::new(1)).run(Input::from_bytes(&text), slow, &options).unwrap();
        }
    }
    /// Has the workers run out of tasks, leave, and come back.
    struct SlowWriter<'a>(&'a mut Vec<u8>);
    impl Write for SlowWriter<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            thread::sleep(Duration::from_millis(1));
            self.0.write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    for _ in 0..10 {
        let mut output = Vec::new();
        let unwound = panic::catch_unwind(panic::AssertUnwindSafe(|| {
            let _shift = ShiftOnDrop(&mut output);
            panic::resume_unwind(Box::new(()));
        }));
        assert!(unwound.is_err() && output == vec![b'b'; 8 << 20], "{} bytes", output.len());
    }
}
