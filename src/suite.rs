//! The jobs, their workloads and their contenders, in memory. Timing them is up to the caller.
//!
//! `vici bench` and the criterion benches share this module. It may change in any release.

use std::fmt;
use std::hint::black_box;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::string::FromUtf8Error;

use crate::caesar::{Cases, Encoding, Shift, Text, baseline};
use crate::conquest::{Batch, baseline::plain_solver, for_each_fight};
use crate::pipeline::map_ordered;
use crate::workload::Workload;
use crate::{Error, Input, Options, Result, SimdLevel};

/// The pipeline's chunk size.
const CHUNK: usize = 256 << 10;
const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;
/// The shift of a text.
pub const SHIFT: u8 = 13;

/// Every generated workload: its job, its name, and its generator.
pub const WORKLOADS: [(JobKind, &str, Workload); 9] = [
    (JobKind::Caesar, "text", Workload::Text),
    (JobKind::Conquest, "uniform", Workload::Uniform),
    (JobKind::Conquest, "tiny", Workload::Tiny),
    (JobKind::Conquest, "untidy", Workload::Untidy),
    (JobKind::Conquest, "long", Workload::Long),
    (JobKind::Conquest, "wide", Workload::Wide),
    (JobKind::Conquest, "giant", Workload::Giant),
    (JobKind::Cases, "short", Workload::ShortCaesarCases),
    (JobKind::Cases, "mixed", Workload::CaesarCases),
];

/// One of the built-in jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// Shifting a whole text.
    Caesar,
    /// Answering Caesar cases.
    Cases,
    /// Deciding fights.
    Conquest,
}

/// One way to do a job, or a read or copy of its input, which bounds its speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contender {
    /// Reads the bytes on this many threads, and does nothing else.
    Readers(usize),
    /// Copies the bytes on one thread.
    Memcpy,
    /// [`baseline::arithmetic`]
    Arithmetic,
    /// [`baseline::search`]
    Search,
    /// [`baseline::doubled`]
    Doubled,
    /// [`baseline::table`]
    Table,
    /// [`plain_solver`] or [`baseline::plain_cases`].
    PlainSolver,
    /// vici at one SIMD level, on one thread.
    Level(SimdLevel),
    /// vici's whole pipeline, at the best level.
    Threads(usize),
}

/// A job with its input.
#[derive(Debug)]
pub struct Fixture {
    job: JobKind,
    /// The plain solvers take a string, and their time must not include checking the UTF-8.
    input: std::result::Result<String, FromUtf8Error>,
    /// Like the pipeline, a bare shift writes each chunk into one reused buffer.
    buffer: Vec<u8>,
}

type Writer<'a> = &'a mut (dyn Write + Send);

/// One thread, each power of two, and every core.
pub fn thread_counts() -> Vec<usize> {
    let cores = Options::new().thread_count();
    (1..=cores).filter(|&count| count.is_power_of_two() || count == cores).collect()
}

impl JobKind {
    /// Its name in a filter and in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Caesar => "caesar",
            Self::Cases => "cases",
            Self::Conquest => "conquest",
        }
    }

    /// The contender that speed-ups are relative to.
    pub fn baseline(self) -> Contender {
        if self == Self::Caesar { Contender::Table } else { Contender::PlainSolver }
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

impl Fixture {
    /// The input is not checked until it is used.
    pub fn new(job: JobKind, input: Vec<u8>) -> Self {
        Self { job, input: String::from_utf8(input), buffer: vec![0; CHUNK + PAGE] }
    }

    /// The job that it is for.
    pub fn job(&self) -> JobKind {
        self.job
    }

    /// The bytes that the job reads.
    pub fn input(&self) -> &[u8] {
        self.input.as_ref().map_or_else(FromUtf8Error::as_bytes, String::as_bytes)
    }

    /// Does the job once.
    pub fn run(&mut self, contender: Contender) -> Result<()> {
        // Behind `black_box`, the compiler cannot see that the answers go nowhere.
        self.run_into(contender, black_box(&mut io::sink()))
    }

    /// Runs each of `contenders` once, and returns those that fail or give a wrong answer.
    /// It fails itself if the input is malformed.
    pub fn wrong_contenders(&mut self, contenders: &[Contender]) -> Result<Vec<Contender>> {
        let expected = self.expected()?;
        let mut answer = Vec::new();
        let mut wrong = Vec::new();
        for &contender in contenders {
            answer.clear();
            let result = self.run_into(contender, &mut answer);
            let expected: &[u8] = match contender {
                Contender::Readers(_) => &[self.input().iter().fold(0, |bits, byte| bits | byte)],
                Contender::Memcpy => self.input(),
                _ => &expected,
            };
            if result.is_err() || answer != expected {
                wrong.push(contender);
            }
        }
        Ok(wrong)
    }

    /// The right answer, from code that is not on vici's fast path.
    pub fn expected(&self) -> Result<Vec<u8>> {
        let mut expected = Vec::new();
        match self.job {
            JobKind::Caesar => {
                expected = vec![0; self.input().len()];
                baseline::arithmetic(SHIFT, self.input(), &mut expected);
            }
            JobKind::Cases => {
                self.pipeline(&Options::new().simd(SimdLevel::SCALAR), &mut expected)?
            }
            JobKind::Conquest => for_each_fight(Input::from_bytes(self.input()), |fight| {
                writeln!(expected, "{}", fight.decide().verdict).map_err(Error::Write)
            })?,
        }
        Ok(expected)
    }

    fn run_into(&mut self, contender: Contender, out: Writer<'_>) -> Result<()> {
        let distance = black_box(SHIFT);
        let mut plain = |shift: fn(u8, &[u8], &mut [u8]), out| {
            self.by_chunks(out, |from, to| shift(distance, from, to))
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
            Contender::Level(level) if self.job == JobKind::Caesar => {
                let shift = Shift::new(distance.into());
                self.by_chunks(out, |from, to| _ = shift.apply_into_at(level, from, to))
            }
            Contender::Level(level) => self.pipeline(&Options::new().threads(1).simd(level), out),
            Contender::Threads(count) => self.pipeline(&Options::new().threads(count), out),
        }
    }

    fn by_chunks(&mut self, out: Writer<'_>, shift: impl Fn(&[u8], &mut [u8])) -> Result<()> {
        let input = self.input.as_ref().map_or_else(FromUtf8Error::as_bytes, String::as_bytes);
        // Like the pipeline's, the buffer starts a cache line. It is half a page from the input,
        // because on Zen 3 `memcpy` is ten times slower to a page offset just past its source's.
        let aligned = (input.as_ptr().addr() + PAGE / 2).next_multiple_of(CACHE_LINE);
        let start = aligned.wrapping_sub(self.buffer.as_ptr().addr()) % PAGE;
        input.chunks(CHUNK).try_for_each(|from| {
            let to = &mut self.buffer[start..][..from.len()];
            shift(black_box(from), to);
            out.write_all(to).map_err(Error::Write)
        })
    }

    fn plain_solver(&self, out: Writer<'_>) -> io::Result<()> {
        match (&self.input, self.job) {
            (Ok(cases), JobKind::Cases) => baseline::plain_cases(cases, out),
            (Ok(batch), JobKind::Conquest) => plain_solver(batch, out),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }

    fn pipeline(&self, options: &Options, out: Writer<'_>) -> Result<()> {
        let input = Input::from_bytes(self.input());
        match self.job {
            JobKind::Caesar => {
                let text = Text::new(Shift::new(SHIFT.into())).encoding(Encoding::Bytes);
                text.run(input, out, options).map(drop)
            }
            JobKind::Cases => Cases::new().run(input, out, options).map(drop),
            JobKind::Conquest => Batch::new().run(input, out, options).map(drop),
        }
    }
}

/// Reads `bytes` on up to `threads` threads, and returns the bits that are set in some byte.
fn read(bytes: &[u8], threads: usize) -> u8 {
    if threads == 1 {
        return baseline::read_only(bytes);
    }
    // Large pieces have no overhead, and with many of them a slow core delays no other.
    let pieces = bytes.chunks(CHUNK.max(bytes.len() / threads / 32));
    let mut all = 0;
    let _ = map_ordered(&Options::new().threads(threads), pieces, baseline::read_only, |bits| {
        all |= bits;
        ControlFlow::<()>::Continue(())
    });
    all
}
