//! Turns filters, sizes and thread counts into the tables to measure.

use std::rc::Rc;

use vici::workload::Workload;
use vici::{Error, Result, escape};

use super::suite::{Contender, JobKind, WORKLOADS, thread_counts};
use super::user_file::UserFile;

/// The limit on the inputs of one run, which are all in memory together.
pub const MAX_TOTAL_BYTES: usize = 2_000_000_000;
/// Larger than most last-level caches.
pub const PAST_CACHE: usize = 256_000_000;
const IN_CACHE: usize = 256 << 10;
const CASES_BYTES: usize = 8_000_000;
/// Past this size, the two slowest baselines would take longer than all the rest.
const SLOW_BASELINES_UP_TO: usize = 1 << 20;
const JOBS: [JobKind; 3] = [JobKind::Caesar, JobKind::Cases, JobKind::Conquest];
/// The workloads that are measured only when a filter names them.
const OPTIONAL: [Workload; 4] =
    [Workload::Long, Workload::Wide, Workload::Giant, Workload::CaesarCases];

/// What the user asked for. An empty list stands for the default.
#[derive(Default)]
pub struct Selection {
    /// In ascending order.
    pub sizes: Vec<usize>,
    threads: Vec<usize>,
    jobs: Vec<JobKind>,
    workloads: Vec<Workload>,
    contenders: Vec<Contender>,
}

/// One table to measure.
pub struct TableSpec {
    pub job: JobKind,
    pub workload: String,
    /// Whole cases come to a little more or less.
    pub size: usize,
    pub contenders: Vec<Contender>,
    pub input: TableInput,
}

pub enum TableInput {
    Generated(Workload),
    File(Rc<UserFile>),
}

impl Selection {
    /// Fails if a filter names no job, workload or contender.
    pub fn new(filters: &[String], sizes: &[usize], threads: &[usize]) -> Result<Self> {
        let threads = if threads.is_empty() { thread_counts() } else { ascending(threads) };
        let mut selection = Self { sizes: ascending(sizes), threads, ..Self::default() };
        for filter in filters {
            selection.add_filter(filter)?;
        }
        Ok(selection)
    }

    fn add_filter(&mut self, filter: &str) -> Result<()> {
        let word = filter.trim().to_lowercase();
        let workload = WORKLOADS.into_iter().find(|&(job, name, _)| {
            word == name || word.eq_ignore_ascii_case(&full_name(job, name))
        });
        let mut contenders = JOBS.map(|job| job.contenders(&self.threads)).concat();
        contenders.retain(|contender| matches_name(&word, &contender.to_string()));
        if let Some(job) = JOBS.into_iter().find(|job| job.name() == word) {
            self.jobs.push(job);
        } else if let Some((.., workload)) = workload {
            self.workloads.push(workload);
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

    /// The tables on generated workloads. It fails if there are none, or they are too large.
    pub fn tables(&self) -> Result<Vec<TableSpec>> {
        check_total(self.generated_tables(&|job, workload| self.includes(job, workload)))
    }

    /// The tables that a filter could add, if no job or workload is named.
    pub fn optional_tables(&self) -> Vec<TableSpec> {
        self.generated_tables(&|_, workload| self.names_no_input() && OPTIONAL.contains(&workload))
    }

    /// Like [`tables`](Self::tables), on a user's file. Each size must hold a whole case.
    pub fn file_tables(&self, file: &Rc<UserFile>) -> Result<Vec<TableSpec>> {
        let tables = file.table_sizes(&self.sizes)?.into_iter().filter_map(|size| {
            self.filter_rows(TableSpec {
                job: file.job,
                workload: file.name.clone(),
                size,
                contenders: file.job.contenders(&self.threads),
                input: TableInput::File(Rc::clone(file)),
            })
        });
        check_total(tables.collect())
    }

    /// The job that the filters name for a user's file, if any. `text` stands for `caesar`.
    pub fn file_job(&self) -> Result<Option<JobKind>> {
        let mut jobs = self.jobs.clone();
        if self.workloads.contains(&Workload::Text) {
            jobs.push(JobKind::Caesar);
        }
        jobs.dedup();
        if jobs.len() > 1 || self.workloads.iter().any(|&workload| workload != Workload::Text) {
            let why =
                "with --input, name no workload and at most one of caesar, cases and conquest";
            return Err(Error::Argument(why.into()));
        }
        Ok(jobs.pop())
    }

    fn names_no_input(&self) -> bool {
        self.jobs.is_empty() && self.workloads.is_empty()
    }

    /// A job stands for its default workloads, unless one of its workloads is named too.
    fn includes(&self, job: JobKind, workload: Workload) -> bool {
        let is_narrowed = WORKLOADS
            .iter()
            .any(|(owner, _, other)| *owner == job && self.workloads.contains(other));
        if is_narrowed || OPTIONAL.contains(&workload) {
            return self.workloads.contains(&workload);
        }
        self.names_no_input() || self.jobs.contains(&job)
    }

    fn generated_tables(&self, wanted: &dyn Fn(JobKind, Workload) -> bool) -> Vec<TableSpec> {
        use Contender::{Memcpy, Readers, Table, Threads};
        let mut tables = Vec::new();
        for (job, name, workload) in WORKLOADS {
            if !wanted(job, workload) {
                continue;
            }
            let table = |size, threads: &[usize]| TableSpec {
                job,
                workload: full_name(job, name),
                size,
                contenders: job.contenders(threads),
                input: TableInput::Generated(workload),
            };
            if !self.sizes.is_empty() {
                tables.extend(self.sizes.iter().map(|&size| table(size, &self.threads)));
            } else if job == JobKind::Caesar {
                // Text is measured in the cache for the kernels, and past it for the pipeline.
                let mut large = table(PAST_CACHE, &self.threads);
                let is_kept = |row: &_| matches!(*row, Memcpy | Table | Threads(_) | Readers(_));
                large.contenders.retain(is_kept);
                tables.extend([table(IN_CACHE, &[]), large]);
            } else {
                tables.push(table(CASES_BYTES, &self.threads));
            }
        }
        tables.into_iter().filter_map(|table| self.filter_rows(table)).collect()
    }

    /// The table with the selected contenders, or `None` if it has none of them. It keeps its
    /// baseline and its readers, which the other rows are relative to.
    fn filter_rows(&self, mut table: TableSpec) -> Option<TableSpec> {
        let is_selected = |contender: &Contender| match contender {
            _ if !self.contenders.is_empty() => self.contenders.contains(contender),
            Contender::Search | Contender::Doubled => table.size <= SLOW_BASELINES_UP_TO,
            _ => true,
        };
        if !table.contenders.iter().any(is_selected) {
            return None;
        }
        let baseline = table.baseline();
        table.contenders.retain(|row| {
            is_selected(row) || *row == baseline || matches!(row, Contender::Readers(_))
        });
        Some(table)
    }
}

impl TableSpec {
    /// The contender that speed-ups are relative to.
    pub fn baseline(&self) -> Contender {
        if self.job == JobKind::Caesar { Contender::Table } else { Contender::PlainSolver }
    }

    /// Generates or copies the bytes to measure.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        /// Prose is alike throughout, so copies of this much do as well as more.
        const DISTINCT_TEXT: usize = 4_000_000;
        match &self.input {
            TableInput::File(file) => Ok(file.prefix(self.size).to_vec()),
            TableInput::Generated(Workload::Text) if self.size > DISTINCT_TEXT => {
                let copies = self.size.div_ceil(DISTINCT_TEXT);
                let mut text = Workload::Text.to_vec(DISTINCT_TEXT, 0)?.repeat(copies);
                text.truncate(self.size);
                Ok(text)
            }
            TableInput::Generated(workload) => workload.to_vec(self.size, 0),
        }
    }
}

/// Whether `filter` is `name` or a word of it, such as `plain`, or `threads` for any count.
fn matches_name(filter: &str, name: &str) -> bool {
    let mut words = name.split(' ').filter(|word| word.parse::<usize>().is_err());
    name == filter || words.any(|word| word.trim_end_matches('s') == filter.trim_end_matches('s'))
}

/// A workload's name in a report.
fn full_name(job: JobKind, workload: &str) -> String {
    match job {
        JobKind::Caesar => workload.into(),
        JobKind::Cases => format!("{workload} Caesar cases"),
        JobKind::Conquest => format!("{workload} cases"),
    }
}

fn check_total(tables: Vec<TableSpec>) -> Result<Vec<TableSpec>> {
    let total = tables.iter().map(|table| table.size).fold(0, usize::saturating_add);
    let why = match total {
        0 => "those filters leave nothing to measure; `vici bench --list` shows what there is",
        1..=MAX_TOTAL_BYTES => return Ok(tables),
        _ => "the inputs of one run may come to at most 2G; name fewer sizes or workloads",
    };
    Err(Error::Argument(why.into()))
}

fn ascending(numbers: &[usize]) -> Vec<usize> {
    let mut numbers = numbers.to_vec();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
