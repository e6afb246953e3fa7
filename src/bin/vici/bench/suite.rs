//! The jobs, their workloads and their contenders, in memory. Timing them is up to the caller.
//!
//! The criterion benches share this file, so it uses nothing else of the command.

use std::fmt;
use std::hint::black_box;
use std::io::{self, Write};
use std::ops::ControlFlow;

use vici::caesar::{Cases, Encoding, Shift, Text, baseline};
use vici::conquest::{Batch, baseline::plain_solver, for_each_fight};
use vici::pipeline::map_ordered;
use vici::workload::Workload;
use vici::{Error, Input, Options, Result, SimdLevel};

/// The pipeline's own.
const CHUNK: usize = 256 << 10;
const CACHE_LINE: usize = 64;
const PLACES: u8 = 13;

/// Every generated workload: its job, its name, and what makes it.
pub const WORKLOADS: [(Job, &str, Workload); 9] = [
    (Job::Caesar, "text", Workload::Text),
    (Job::Conquest, "uniform", Workload::Uniform),
    (Job::Conquest, "tiny", Workload::Tiny),
    (Job::Conquest, "untidy", Workload::Untidy),
    (Job::Conquest, "long", Workload::Long),
    (Job::Conquest, "wide", Workload::Wide),
    (Job::Conquest, "giant", Workload::Giant),
    (Job::Cases, "short", Workload::ShortCaesarCases),
    (Job::Cases, "mixed", Workload::CaesarCases),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// Shifting a whole text.
    Caesar,
    /// Answering Caesar cases.
    Cases,
    Conquest,
}

/// One way to do a job, or a part of the job that sets a limit to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    /// Reads the bytes on this many threads, and does nothing else.
    Readers(usize),
    Memcpy,
    Arithmetic,
    Search,
    Doubled,
    Table,
    PlainSolver,
    /// vici at one SIMD level, on one thread.
    Level(SimdLevel),
    /// vici's whole pipeline, at the best level.
    Threads(usize),
}

/// A job with its input.
pub struct Suite {
    job: Job,
    input: Content,
    /// Like the pipeline, a bare shift writes each chunk into one reused buffer.
    buffer: Vec<u8>,
}

/// The plain solvers take a string, and are not to be timed checking that it is one.
enum Content {
    Utf8(String),
    Bytes(Vec<u8>),
}

type Out<'a> = &'a mut (dyn Write + Send);

/// One thread, each power of two, and every core.
pub fn thread_counts() -> Vec<usize> {
    let cores = Options::new().thread_count();
    (1..=cores).filter(|&count| count.is_power_of_two() || count == cores).collect()
}

impl Job {
    pub fn name(self) -> &'static str {
        match self {
            Self::Caesar => "caesar",
            Self::Cases => "cases",
            Self::Conquest => "conquest",
        }
    }

    /// The baselines, then vici at each level and on each of `threads`, then the readers.
    pub fn contenders(self, threads: &[usize]) -> Vec<Contender> {
        use Contender::*;
        let mut all = match self {
            Self::Caesar => vec![Memcpy, Arithmetic, Search, Doubled, Table],
            Self::Cases | Self::Conquest => vec![PlainSolver],
        };
        all.extend(SimdLevel::available().into_iter().map(Level));
        all.extend(threads.iter().copied().map(Threads));
        all.push(Readers(1));
        all.extend(threads.iter().copied().filter(|&count| count > 1).map(Readers));
        all
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Readers(1) => f.write_str("1 reader"),
            Self::Readers(count) => write!(f, "{count} readers"),
            Self::Memcpy => f.write_str("memcpy"),
            Self::Arithmetic => f.write_str("arithmetic"),
            Self::Search => f.write_str("search"),
            Self::Doubled => f.write_str("doubled"),
            Self::Table => f.write_str("table"),
            Self::PlainSolver => f.write_str("plain solver"),
            Self::Level(level) => level.fmt(f),
            Self::Threads(1) => f.write_str("1 thread"),
            Self::Threads(count) => write!(f, "{count} threads"),
        }
    }
}

impl Suite {
    pub fn new(job: Job, input: Vec<u8>) -> Self {
        let input = String::from_utf8(input)
            .map_or_else(|error| Content::Bytes(error.into_bytes()), Content::Utf8);
        Self { job, input, buffer: vec![0; CHUNK + CACHE_LINE] }
    }

    pub fn input(&self) -> &[u8] {
        self.input.as_bytes()
    }

    /// Does the job once.
    pub fn run(&mut self, contender: Contender) -> Result<()> {
        // Behind `black_box`, the compiler cannot see that the answers go nowhere.
        self.run_into(contender, black_box(&mut io::sink()))
    }

    /// Runs each of `contenders` once, and returns those that fail or give a wrong answer.
    ///
    /// # Errors
    ///
    /// If the input is malformed.
    pub fn wrong_among(&mut self, contenders: &[Contender]) -> Result<Vec<Contender>> {
        let (expected, mut answer) = (self.expected()?, Vec::new());
        let mut is_right = |contender| {
            answer.clear();
            self.run_into(contender, &mut answer).is_ok()
                && match contender {
                    Contender::Readers(_) => {
                        answer == [self.input().iter().fold(0, |bits, byte| bits | byte)]
                    }
                    Contender::Memcpy => answer == self.input(),
                    _ => answer == expected,
                }
        };
        Ok(contenders.iter().copied().filter(|&contender| !is_right(contender)).collect())
    }

    /// The right answer, from code that is not on vici's fast path.
    fn expected(&self) -> Result<Vec<u8>> {
        let (input, mut expected) = (self.input(), Vec::new());
        match self.job {
            Job::Caesar => {
                expected = vec![0; input.len()];
                baseline::arithmetic(PLACES, input, &mut expected);
            }
            Job::Cases => self.pipeline(&Options::new().simd(SimdLevel::SCALAR), &mut expected)?,
            Job::Conquest => for_each_fight(Input::from_bytes(input), |fight| {
                writeln!(expected, "{}", fight.decide().verdict).map_err(Error::Write)
            })?,
        }
        Ok(expected)
    }

    fn run_into(&mut self, contender: Contender, out: Out<'_>) -> Result<()> {
        let places = black_box(PLACES);
        let mut plain = |shift: fn(u8, &[u8], &mut [u8]), out| {
            self.by_chunks(out, |from, to| shift(places, from, to))
        };
        match contender {
            Contender::Arithmetic => plain(baseline::arithmetic, out),
            Contender::Search => plain(baseline::search, out),
            Contender::Doubled => plain(baseline::doubled, out),
            Contender::Table => plain(baseline::table, out),
            Contender::Memcpy => self.by_chunks(out, |from, to| to.copy_from_slice(from)),
            Contender::Readers(count) => {
                out.write_all(&[read(self.input(), count)]).map_err(Error::Write)
            }
            Contender::PlainSolver => self.plain_solver(out).map_err(Error::Read),
            Contender::Level(level) if self.job == Job::Caesar => {
                let shift = Shift::new(places.into());
                self.by_chunks(out, |from, to| _ = shift.apply_into_at(level, from, to))
            }
            Contender::Level(level) => self.pipeline(&Options::new().threads(1).simd(level), out),
            Contender::Threads(count) => self.pipeline(&Options::new().threads(count), out),
        }
    }

    fn by_chunks(&mut self, out: Out<'_>, shift: impl Fn(&[u8], &mut [u8])) -> Result<()> {
        // Like the pipeline's, the buffer starts a cache line.
        let start = self.buffer.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        self.input.as_bytes().chunks(CHUNK).try_for_each(|from| {
            let to = &mut self.buffer[start..][..from.len()];
            shift(black_box(from), to);
            out.write_all(to).map_err(Error::Write)
        })
    }

    fn plain_solver(&self, out: Out<'_>) -> io::Result<()> {
        match (&self.input, self.job) {
            (Content::Utf8(cases), Job::Cases) => baseline::plain_cases(cases, out),
            (Content::Utf8(batch), Job::Conquest) => plain_solver(batch, out),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn pipeline(&self, options: &Options, out: Out<'_>) -> Result<()> {
        let input = Input::from_bytes(self.input());
        match self.job {
            Job::Caesar => {
                let text = Text::new(Shift::new(PLACES.into())).encoding(Encoding::Bytes);
                text.run(input, out, options).map(drop)
            }
            Job::Cases => Cases::new().run(input, out, options).map(drop),
            Job::Conquest => Batch::new().run(input, out, options).map(drop),
        }
    }
}

impl Content {
    fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Utf8(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }
}

/// Reads `bytes` on up to `threads` threads, and returns the bits that are set in some byte.
pub fn read(bytes: &[u8], threads: usize) -> u8 {
    if threads == 1 {
        return baseline::read_only(bytes);
    }
    // Pieces large enough to cost nothing, and many enough that a slow core holds nobody up.
    let (pieces, mut all) = (bytes.chunks(CHUNK.max(bytes.len() / threads / 32)), 0);
    let _ = map_ordered(&Options::new().threads(threads), pieces, baseline::read_only, |bits| {
        all |= bits;
        ControlFlow::<()>::Continue(())
    });
    all
}
