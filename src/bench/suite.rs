//! The contenders of each job, on a workload in memory. Timing them is up to the caller.

use std::fmt;
use std::hint::black_box;
use std::io::{self, Write};

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use super::baseline;
use crate::caesar::{self, Shift, Text};
use crate::conquest::{Batch, Decided, for_each_fight};
use crate::pipeline::{Cut, Source, scratch};
use crate::simd::prefetch_ahead;
use crate::{Error, Input, Options, Result, SimdLevel};

const PLACES: u8 = 13;

/// Runs once. Given a buffer, it also leaves its answer there.
type Run<'a> = Box<dyn FnMut(Option<&mut Vec<u8>>) -> Result<()> + 'a>;

/// One job's contenders on one input.
pub struct Suite<'a> {
    /// The contenders, from the baselines to the whole pipeline.
    pub contenders: Vec<Contender<'a>>,
    /// The right answer, from code that is not on vici's fast path.
    expected: Vec<u8>,
    input: &'a [u8],
}

/// One way to do a job, or one stage of it.
pub struct Contender<'a> {
    /// Such as `table`, `avx2` or `2 threads`.
    pub name: String,
    /// What sort of contender it is.
    pub kind: Kind,
    run: Run<'a>,
}

/// What a contender stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Moves the bytes and does nothing else.
    Copy,
    /// Plain code that is not vici's.
    Baseline,
    /// vici at one SIMD level, on one thread.
    Level,
    /// One stage of vici alone, on one thread.
    Stage,
    /// vici's whole pipeline, at the best level.
    Threads,
}

impl<'a> Suite<'a> {
    /// The ways to shift `text`. Like the pipeline, each shifts chunks into one reused buffer.
    pub fn caesar(text: &'a [u8]) -> Self {
        let shift = Shift::new(PLACES.into());
        let mut suite = Self { contenders: Vec::new(), expected: vec![0; text.len()], input: text };
        baseline::table(PLACES, text, &mut suite.expected);

        suite.add("memcpy", Kind::Copy, by_chunks(text, |from, to| to.copy_from_slice(from)));
        for (name, method) in [
            ("arithmetic", baseline::arithmetic as fn(u8, &[u8], &mut [u8])),
            ("search", baseline::search),
            ("doubled", baseline::doubled),
            ("table", baseline::table),
        ] {
            suite.add(
                name,
                Kind::Baseline,
                by_chunks(text, move |from, to| method(black_box(PLACES), from, to)),
            );
        }
        for level in SimdLevel::available() {
            let kernel = move |from: &[u8], to: &mut [u8]| {
                caesar::shift_at(level, black_box(shift), from, to)
            };
            suite.add(level, Kind::Level, by_chunks(text, kernel));
        }
        suite.add_thread_counts(move |out, options| {
            Text::new(shift).run(Input::from_bytes(text), out, options).map(drop)
        });
        suite
    }

    /// The ways to decide `batch`.
    ///
    /// # Errors
    ///
    /// If the batch is malformed.
    pub fn conquest(batch: &'a str) -> Result<Self> {
        let text = batch.as_bytes();
        let mut suite = Self { contenders: Vec::new(), expected: Vec::new(), input: text };
        for_each_fight(Input::from_bytes(text), |fight| {
            writeln!(suite.expected, "{}", fight.decide().verdict).map_err(Error::Write)
        })?;

        let plain = move |out: Out<'_>| baseline::plain_solver(batch, out).map_err(Error::Read);
        suite.add("plain solver", Kind::Baseline, to_writer(plain));
        let job = move |out: Out<'_>, options: &Options| {
            Batch::new().run(Input::from_bytes(text), out, options).map(drop)
        };
        for level in SimdLevel::available() {
            suite.add(
                level,
                Kind::Level,
                to_writer(move |out| job(out, &Options::new().threads(1).simd(level))),
            );
        }
        suite.add("scalar parser alone", Kind::Stage, stage(text, Some(SimdLevel::SCALAR)));
        suite.add("SIMD scanner alone", Kind::Stage, stage(text, Some(SimdLevel::best())));
        suite.add("simulator alone", Kind::Stage, stage(text, None));
        suite.add_thread_counts(job);
        Ok(suite)
    }

    /// Runs every contender once, and compares its answer with the right one.
    ///
    /// # Errors
    ///
    /// If an answer is wrong.
    pub fn check(&mut self) -> Result<()> {
        let mut answer = Vec::with_capacity(self.expected.len());
        for contender in &mut self.contenders {
            answer.clear();
            (contender.run)(Some(&mut answer))?;
            if answer != if contender.kind == Kind::Copy { self.input } else { &self.expected } {
                return Err(Error::Argument(format!(
                    "the benchmark \"{}\" gave a wrong answer",
                    contender.name
                )));
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        name: impl ToString,
        kind: Kind,
        run: impl FnMut(Option<&mut Vec<u8>>) -> Result<()> + 'a,
    ) {
        self.contenders.push(Contender { name: name.to_string(), kind, run: Box::new(run) });
    }

    /// Adds `job` on one thread, on each power of two, and on every core.
    fn add_thread_counts(&mut self, job: impl Fn(Out<'_>, &Options) -> Result<()> + Copy + 'a) {
        let cores = Options::new().thread_count();
        for count in (1..=cores).filter(|&count| count.is_power_of_two() || count == cores) {
            let name = if count == 1 { "1 thread".into() } else { format!("{count} threads") };
            self.add(
                name,
                Kind::Threads,
                to_writer(move |out| job(out, &Options::new().threads(count))),
            );
        }
    }
}

impl Contender<'_> {
    /// Does the job once.
    ///
    /// # Errors
    ///
    /// None that [`Suite::check`] does not meet first.
    pub fn run(&mut self) -> Result<()> {
        (self.run)(None)
    }
}

impl fmt::Debug for Suite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.contenders.fmt(f)
    }
}

impl fmt::Debug for Contender<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

/// Reads `bytes` on every core and does next to nothing with them: the limit that memory sets.
///
/// # Errors
///
/// None for bytes in memory.
pub fn read_only(bytes: &[u8]) -> Result<()> {
    let source = Source::new(Input::from_bytes(bytes), &Options::new(), |_, all| Ok(all))?;
    let read = |bytes: &[u8]| {
        dispatch!(Level::new(), simd => {
            let mut all = u8x64::splat(simd, 0);
            for block in bytes.as_chunks().0 {
                prefetch_ahead(block);
                all |= u8x64::load_array_ref(simd, block);
            }
            black_box(all.to_array());
        });
    };
    source
        .run(|bytes| Some(Cut::Between(bytes.len())), |chunk, ()| read(chunk.bytes), |_, ()| Ok(()))
        .map(drop)
}

type Out<'a> = &'a mut (dyn Write + Send);

fn by_chunks(
    text: &[u8],
    shift: impl Fn(&[u8], &mut [u8]),
) -> impl FnMut(Option<&mut Vec<u8>>) -> Result<()> {
    let (mut buffer, chunk_size) = (Vec::new(), Options::new().chunk_size);
    move |mut answer| {
        for from in text.chunks(chunk_size) {
            let to = scratch(&mut buffer, from.len());
            shift(black_box(from), to);
            if let Some(answer) = &mut answer {
                answer.extend_from_slice(to);
            }
            black_box(to);
        }
        Ok(())
    }
}

fn to_writer(
    job: impl Fn(Out<'_>) -> Result<()>,
) -> impl FnMut(Option<&mut Vec<u8>>) -> Result<()> {
    move |answer| match answer {
        Some(answer) => job(answer),
        // Behind `black_box`, the compiler cannot see that the answers go nowhere.
        None => job(black_box(&mut io::sink())),
    }
}

/// The scan at `scan_level`, or else the simulator. To be checked, it runs the other stage too.
///
/// The batch is one chunk here, so that every case is whole.
fn stage(
    text: &[u8],
    scan_level: Option<SimdLevel>,
) -> impl FnMut(Option<&mut Vec<u8>>) -> Result<()> {
    let (mut decided, best) = (Decided::default(), SimdLevel::best());
    move |answer| {
        if scan_level.is_some() || answer.is_some() {
            decided.scan(scan_level.unwrap_or(best), black_box(text));
        }
        if scan_level.is_none() || answer.is_some() {
            decided.decide(best, text, false);
        }
        let verdicts = black_box(decided.verdicts());
        let Some(answer) = answer else { return Ok(()) };
        verdicts.iter().try_for_each(|verdict| writeln!(answer, "{verdict}")).map_err(Error::Write)
    }
}
