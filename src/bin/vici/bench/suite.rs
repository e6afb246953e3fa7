//! The contenders of each job, on a workload in memory. Timing them is up to the caller.

use std::hint::black_box;
use std::io::{self, Write};

use vici::caesar::{Cases, Shift, Text, baseline};
use vici::conquest::{Batch, baseline::plain_solver, for_each_fight};
use vici::{Error, Input, Options, Result, SimdLevel};

/// The pipeline's own.
const CHUNK: usize = 256 << 10;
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
                _ = black_box(shift).apply_into_at(level, from, to)
            };
            suite.add(level, Kind::Level, by_chunks(text, kernel));
        }
        suite.add_thread_counts(move |out, options| {
            Text::new(shift).run(Input::from_bytes(text), out, options).map(drop)
        });
        suite
    }

    /// The ways to answer Caesar `cases`.
    ///
    /// # Errors
    ///
    /// If a line is not a case.
    #[allow(dead_code, reason = "the criterion benches share this file")]
    pub fn caesar_cases(cases: &'a str) -> Result<Self> {
        let text = cases.as_bytes();
        let mut suite = Self { contenders: Vec::new(), expected: Vec::new(), input: text };
        let job = move |out: Out<'_>, options: &Options| {
            Cases::new().run(Input::from_bytes(text), out, options).map(drop)
        };
        job(&mut suite.expected, &Options::new().simd(SimdLevel::SCALAR))?;

        let plain = move |out: Out<'_>| baseline::plain_cases(cases, out).map_err(Error::Read);
        suite.add("plain solver", Kind::Baseline, to_writer(plain));
        suite.add_job(job);
        Ok(suite)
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

        let plain = move |out: Out<'_>| plain_solver(batch, out).map_err(Error::Read);
        suite.add("plain solver", Kind::Baseline, to_writer(plain));
        suite.add_job(move |out, options| {
            Batch::new().run(Input::from_bytes(text), out, options).map(drop)
        });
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

    /// Adds `job` at each SIMD level, and then on each thread count.
    fn add_job(&mut self, job: impl Fn(Out<'_>, &Options) -> Result<()> + Copy + 'a) {
        for level in SimdLevel::available() {
            let run = to_writer(move |out| job(out, &Options::new().threads(1).simd(level)));
            self.add(level, Kind::Level, run);
        }
        self.add_thread_counts(job);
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

type Out<'a> = &'a mut (dyn Write + Send);

fn by_chunks(
    text: &[u8],
    shift: impl Fn(&[u8], &mut [u8]),
) -> impl FnMut(Option<&mut Vec<u8>>) -> Result<()> {
    // Like the pipeline's, the buffer starts a cache line.
    let mut buffer = vec![0; CHUNK + 64];
    let start = buffer.as_ptr().addr().wrapping_neg() % 64;
    move |mut answer| {
        for from in text.chunks(CHUNK) {
            let to = &mut buffer[start..][..from.len()];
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
