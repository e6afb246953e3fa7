//! What a run is to measure. Making a plan generates and times nothing.

use std::rc::Rc;

use vici::workload::Workload;
use vici::{Error, Result, escape};

use super::own::OwnFile;
use super::suite::{Contender, Job, WORKLOADS, thread_counts};

/// The most that the inputs of a run may come to, since they are all in memory together.
pub const MOST_BYTES: usize = 2_000_000_000;
/// Larger than most last-level caches.
pub const IN_MEMORY: usize = 256_000_000;
const IN_CACHE: usize = 256 << 10;
const BATCH: usize = 8_000_000;
/// Past this size, the two slowest baselines would take longer than all the rest.
const SLOW_BASELINES_UP_TO: usize = 1 << 20;
const JOBS: [Job; 3] = [Job::Caesar, Job::Cases, Job::Conquest];
/// The workloads that are measured only when a filter names them.
const ON_REQUEST: [Workload; 4] =
    [Workload::Long, Workload::Wide, Workload::Giant, Workload::CaesarCases];

/// What a user asks for. Whatever is left empty has its default.
pub struct Choice {
    sizes: Vec<usize>,
    threads: Vec<usize>,
    jobs: Vec<Job>,
    workloads: Vec<Workload>,
    contenders: Vec<Contender>,
}

/// One table to be.
pub struct Trial {
    pub job: Job,
    pub workload: String,
    /// Whole cases come to a little more or less.
    pub size: usize,
    pub contenders: Vec<Contender>,
    pub source: Source,
}

#[derive(Clone)]
pub enum Source {
    Generated(Workload),
    Own(Rc<OwnFile>),
}

/// Which contenders say something at a size.
#[derive(Clone, Copy)]
enum Lineup {
    All,
    OneThread,
    Pipeline,
}

impl Choice {
    /// # Errors
    ///
    /// If a filter names no job, workload or contender.
    pub fn new(filters: &[String], sizes: &[usize], threads: &[usize]) -> Result<Self> {
        let threads = if threads.is_empty() { thread_counts() } else { ascending(threads) };
        let (jobs, workloads, contenders) = (Vec::new(), Vec::new(), Vec::new());
        let mut choice = Self { sizes: ascending(sizes), threads, jobs, workloads, contenders };
        filters.iter().try_for_each(|filter| choice.add(filter))?;
        Ok(choice)
    }

    fn add(&mut self, filter: &str) -> Result<()> {
        let word = filter.trim().to_lowercase();
        let is_workload = |&&(job, name, _): &&(Job, &str, Workload)| {
            word == name || word.eq_ignore_ascii_case(&full_name(job, name))
        };
        let mut contenders = JOBS.map(|job| job.contenders(&self.threads)).concat();
        contenders.retain(|contender| contender.answers_to(&word));
        if let Some(job) = JOBS.into_iter().find(|job| job.name() == word) {
            self.jobs.push(job);
        } else if let Some((.., workload)) = WORKLOADS.iter().find(is_workload) {
            self.workloads.push(*workload);
        } else if !contenders.is_empty() {
            self.contenders.extend(contenders);
        } else {
            return Err(Error::Argument(format!(
                "no job, workload or contender here is called {}; `vici bench --list` shows them",
                escape::quote(filter.as_bytes())
            )));
        }
        Ok(())
    }

    /// The tables on generated workloads.
    ///
    /// # Errors
    ///
    /// If that leaves nothing to measure, or too much to hold.
    pub fn trials(&self) -> Result<Vec<Trial>> {
        within_limits(self.generated(|job, workload| self.wants(job, workload)))
    }

    /// The tables that a filter could add, if no job or workload has been named yet.
    pub fn on_request(&self) -> Vec<Trial> {
        let is_open = self.jobs.is_empty() && self.workloads.is_empty();
        self.generated(|_, workload| is_open && ON_REQUEST.contains(&workload))
    }

    /// The tables on a user's file.
    ///
    /// # Errors
    ///
    /// As for [`trials`](Self::trials), or if the file cannot be cut to a size.
    pub fn trials_on(&self, file: OwnFile) -> Result<Vec<Trial>> {
        let (sizes, file) = (file.sizes(&self.sizes)?, Rc::new(file));
        let trial = |size| {
            self.trial(file.job, &file.name, size, Lineup::All, Source::Own(Rc::clone(&file)))
        };
        within_limits(sizes.into_iter().filter_map(trial).collect())
    }

    /// The job that the filters name for a user's file, if any.
    ///
    /// # Errors
    ///
    /// If they name several, or a generated workload.
    pub fn own_job(&self) -> Result<Option<Job>> {
        let text = self.workloads.iter().map(|&it| (it == Workload::Text).then_some(Job::Caesar));
        let mut named: Vec<_> = self.jobs.iter().copied().map(Some).chain(text).collect();
        named.dedup();
        match named[..] {
            [] => Ok(None),
            [job @ Some(_)] => Ok(job),
            _ => Err(Error::Argument(
                "with --input, name no workload and at most one of caesar, cases and conquest"
                    .into(),
            )),
        }
    }

    pub fn largest_size(&self) -> Option<usize> {
        self.sizes.last().copied()
    }

    /// A job stands for its usual workloads, unless one of its own is named too.
    fn wants(&self, job: Job, workload: Workload) -> bool {
        let is_narrowed =
            WORKLOADS.iter().any(|(of, _, other)| *of == job && self.workloads.contains(other));
        let is_open = self.jobs.is_empty() && self.workloads.is_empty();
        let is_usual = !is_narrowed && !ON_REQUEST.contains(&workload);
        self.workloads.contains(&workload) || (is_usual && (is_open || self.jobs.contains(&job)))
    }

    fn generated(&self, wanted: impl Fn(Job, Workload) -> bool) -> Vec<Trial> {
        let mut trials = Vec::new();
        for (job, name, workload) in WORKLOADS.into_iter().filter(|it| wanted(it.0, it.2)) {
            let sizes = match (&self.sizes[..], job) {
                ([], Job::Caesar) => {
                    vec![(IN_CACHE, Lineup::OneThread), (IN_MEMORY, Lineup::Pipeline)]
                }
                ([], _) => vec![(BATCH, Lineup::All)],
                (sizes, _) => sizes.iter().map(|&size| (size, Lineup::All)).collect(),
            };
            let name = full_name(job, name);
            trials.extend(sizes.into_iter().filter_map(|(size, lineup)| {
                self.trial(job, &name, size, lineup, Source::Generated(workload))
            }));
        }
        trials
    }

    /// A table always keeps its baseline and its readers, which the other rows are relative to.
    fn trial(
        &self,
        job: Job,
        workload: &str,
        size: usize,
        lineup: Lineup,
        source: Source,
    ) -> Option<Trial> {
        use Contender::*;
        let is_named = |contender: &Contender| self.contenders.contains(contender);
        let is_picked = |contender: &Contender| match contender {
            _ if !self.contenders.is_empty() => is_named(contender),
            Search | Doubled => size <= SLOW_BASELINES_UP_TO,
            _ => true,
        };
        let threads = if matches!(lineup, Lineup::OneThread) { &[] } else { &self.threads[..] };
        let mut contenders = job.contenders(threads);
        if matches!(lineup, Lineup::Pipeline) {
            contenders.retain(|it| matches!(it, Memcpy | Table | Threads(_) | Readers(_)));
        }
        contenders.iter().any(is_picked).then(|| {
            contenders.retain(|it| is_picked(it) || matches!(it, Table | PlainSolver | Readers(_)));
            Trial { job, workload: workload.into(), size, contenders, source }
        })
    }
}

impl Contender {
    /// Whether `word` is its name or a word of that, such as `plain`, or `threads` for any count.
    fn answers_to(self, word: &str) -> bool {
        let name = self.to_string();
        let is_part = |part: &str| part.trim_end_matches('s') == word.trim_end_matches('s');
        name == word || name.split(' ').filter(|part| part.parse::<usize>().is_err()).any(is_part)
    }
}

impl Trial {
    /// The bytes to measure.
    pub fn input(&self) -> Result<Vec<u8>> {
        /// Prose is alike throughout, so copies of this much do as well as more.
        const DISTINCT_TEXT: usize = 4_000_000;
        match &self.source {
            Source::Own(file) => Ok(file.start(self.size).to_vec()),
            Source::Generated(Workload::Text) if self.size > DISTINCT_TEXT => {
                let copies = self.size.div_ceil(DISTINCT_TEXT);
                let mut text = Workload::Text.to_vec(DISTINCT_TEXT, 0)?.repeat(copies);
                text.truncate(self.size);
                Ok(text)
            }
            Source::Generated(workload) => workload.to_vec(self.size, 0),
        }
    }
}

/// What a report calls a workload.
fn full_name(job: Job, workload: &str) -> String {
    match job {
        Job::Caesar => workload.into(),
        Job::Cases => format!("{workload} Caesar cases"),
        Job::Conquest => format!("{workload} cases"),
    }
}

fn within_limits(trials: Vec<Trial>) -> Result<Vec<Trial>> {
    let total = trials.iter().map(|trial| trial.size).fold(0, usize::saturating_add);
    let fault = match total {
        0 => "those filters leave nothing to measure; `vici bench --list` shows what there is",
        1..=MOST_BYTES => return Ok(trials),
        _ => "the inputs of one run may come to at most 2G; name fewer sizes or workloads",
    };
    Err(Error::Argument(fault.into()))
}

fn ascending(numbers: &[usize]) -> Vec<usize> {
    let mut numbers = numbers.to_vec();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
