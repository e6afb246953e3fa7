//! Turns filters, sizes and thread counts, or a saved run, into the tables to measure.

use std::rc::Rc;

use vici::suite::{Contender, JobKind, WORKLOADS, thread_counts};
use vici::workload::Workload;
use vici::{Error, Options, Result, escape};

use super::legend::RowKind;
use super::process::{Mode, Process, UserProgram};
use super::report::Table;
use super::route::Route;
use super::table_spec::{Contenders, TableInput, TableSpec};
use super::user_file::{self, UserFile};

/// The limit on the inputs that are in memory together.
pub const MAX_TOTAL_BYTES: usize = 2_000_000_000;
pub const MAX_THREADS: usize = 1024;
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
#[derive(Clone, Default)]
pub struct Selection {
    /// In ascending order.
    pub sizes: Vec<usize>,
    threads: Vec<usize>,
    jobs: Vec<JobKind>,
    workloads: Vec<Workload>,
    routes: Vec<Route>,
    /// The names of contenders.
    rows: Vec<String>,
    /// Processes are measured on every route, and not only to the null device.
    is_io: bool,
    programs: Vec<UserProgram>,
}

impl Selection {
    /// Fails if a filter names no job, workload, route or contender.
    pub fn new(
        filters: &[String],
        sizes: &[usize],
        threads: &[usize],
        is_io: bool,
        programs: &[UserProgram],
    ) -> Result<Self> {
        let mut selection = Self {
            sizes: ascending(sizes),
            threads: ascending(threads),
            is_io,
            programs: programs.to_vec(),
            ..Self::default()
        };
        for filter in filters {
            selection.add_filter(filter)?;
        }
        Ok(selection)
    }

    /// What selects the `saved` table again. A report may be anyone's, so no command or path is taken
    /// from it: the user must give its `programs` again, and the `file` of that name.
    pub fn of_saved(saved: &Table, programs: &[UserProgram], file: Option<&str>) -> Result<Self> {
        let refusal = |name: &str, remedy: &str| {
            let name = escape::quote(name.as_bytes());
            Error::Argument(format!("the baseline measured {name}; {remedy}"))
        };
        let unknown = |name: &str| refusal(name, "this vici cannot, so name what to measure");
        let is_given = |name: &str| programs.iter().any(|program| program.to_string() == name);
        let mut program_rows = saved.rows.iter().filter(|row| row.kind == RowKind::Program);
        if let Some(row) = program_rows.find(|row| !is_given(&row.name)) {
            return Err(refusal(&row.name, "give it again, or name what to measure"));
        }
        let threads =
            saved.rows.iter().filter(|row| row.kind.is_vici() || row.kind == RowKind::Limit);
        let threads: Vec<_> = threads.map(|row| row.threads.clamp(1, MAX_THREADS)).collect();
        let size = saved.size.clamp(1, MAX_TOTAL_BYTES as u64) as usize;
        let mut selection = Self::new(&[], &[size], &threads, saved.route.is_some(), programs)?;
        selection.rows = saved.rows.iter().map(|row| row.name.clone()).collect();
        if let Some(route) = &saved.route {
            let known = Route::all().into_iter().find(|known| known.to_string() == *route);
            selection.routes.push(known.ok_or_else(|| unknown(route))?);
        } else {
            selection.programs.clear();
        }
        let job = JOBS.into_iter().find(|job| job.name() == saved.job);
        let job = job.ok_or_else(|| unknown(&saved.job))?;
        match (file, workload_named(&saved.workload)) {
            (Some(name), _) if name == saved.workload => selection.jobs.push(job),
            (None, Some(workload)) if !saved.is_file => selection.workloads.push(workload),
            (Some(_), Some(_)) if !saved.is_file => {
                return Err(refusal(&saved.workload, "leave out --input, or name what to measure"));
            }
            _ => {
                return Err(refusal(
                    &saved.workload,
                    "give it with --input, or name what to measure",
                ));
            }
        }
        Ok(selection)
    }

    fn add_filter(&mut self, filter: &str) -> Result<()> {
        let word = filter.trim().to_lowercase();
        let mut routes = Route::all();
        routes.retain(|route| matches_name(&word, &route.to_string()));
        let contenders = JOBS.map(|job| job.contenders(&self.thread_counts())).concat();
        let mut rows: Vec<_> = contenders.iter().map(ToString::to_string).collect();
        rows.extend(self.thread_counts().pop().map(|count| Mode::Unmapped(count).to_string()));
        rows.retain(|name| matches_name(&word, name));
        let quoted = escape::quote(filter.as_bytes());
        if let Some(job) = JOBS.into_iter().find(|job| job.name() == word) {
            self.jobs.push(job);
        } else if let Some(workload) = workload_named(&word) {
            self.workloads.push(workload);
        } else if !rows.is_empty() {
            self.rows.extend(rows);
        } else if routes.is_empty() {
            return Err(Error::Argument(format!(
                "no job, workload, route or contender here is called {quoted}; \
                 `vici bench --list` shows them, and --io=FOLDER names a folder"
            )));
        } else if self.is_io {
            self.routes.extend(routes);
        } else {
            return Err(Error::Argument(format!("{quoted} is a route, so add --io")));
        }
        Ok(())
    }

    /// The tables on generated workloads.
    pub fn tables(&self) -> Vec<TableSpec> {
        self.generated_tables(&|job, workload| self.includes(job, workload))
    }

    /// The tables that a filter could add, if no job or workload is named.
    pub fn optional_tables(&self) -> Vec<TableSpec> {
        self.generated_tables(&|_, workload| self.names_no_input() && OPTIONAL.contains(&workload))
    }

    /// The tables on a user's file. Each size must hold a whole case.
    pub fn file_tables(&self, file: &Rc<UserFile>) -> Result<Vec<TableSpec>> {
        let sizes = file.table_sizes(&self.sizes)?;
        Ok(self.tables_on(&TableInput::File(Rc::clone(file)), &sizes))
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

    /// Fails if `tables` is empty or too large, or has no place for what the user has asked for.
    pub fn check(&self, tables: &[TableSpec]) -> Result<()> {
        let in_memory = tables.iter().filter(|table| table.route().is_none());
        let total = in_memory.map(|table| table.size).fold(0, usize::saturating_add);
        let mut routes = tables.iter().filter_map(TableSpec::route);
        let has_programs = !self.programs.is_empty();
        let why = if tables.is_empty() {
            "those filters leave nothing to measure; `vici bench --list` shows what there is"
        } else if total > MAX_TOTAL_BYTES {
            "the inputs of one run may come to at most 2G; name fewer sizes or workloads"
        } else if self.measures_processes() && routes.clone().next().is_none() {
            "the baseline measured no process; name what to measure, or save it again"
        } else if has_programs && !routes.any(Route::takes_programs) {
            "a program runs only to the null device, to a new file, or on a pipe"
        } else if has_programs && tables.iter().any(|it| it.input.job() != tables[0].input.job()) {
            "a program does one job, so name it: text, cases or conquest"
        } else {
            return Ok(());
        };
        Err(Error::Argument(why.into()))
    }

    fn measures_processes(&self) -> bool {
        self.is_io || !self.programs.is_empty()
    }

    fn thread_counts(&self) -> Vec<usize> {
        if !self.threads.is_empty() {
            self.threads.clone()
        } else if self.measures_processes() {
            ascending(&[1, Options::new().thread_count()])
        } else {
            thread_counts()
        }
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
        let mut tables = Vec::new();
        for (job, name, workload) in WORKLOADS {
            let sizes: &[usize] = match job {
                _ if !wanted(job, workload) => continue,
                _ if !self.sizes.is_empty() => &self.sizes,
                JobKind::Caesar if !self.measures_processes() => &[IN_CACHE, PAST_CACHE],
                JobKind::Caesar => &[PAST_CACHE],
                _ if !self.programs.is_empty() => &[user_file::CASES_BYTES],
                _ if self.is_io => &[PAST_CACHE],
                _ => &[CASES_BYTES],
            };
            tables.extend(self.tables_on(&TableInput::Generated(job, name, workload), sizes));
        }
        tables
    }

    fn tables_on(&self, input: &TableInput, sizes: &[usize]) -> Vec<TableSpec> {
        let table = |size, contenders| TableSpec { input: input.clone(), size, contenders };
        let mut tables = Vec::new();
        if !self.measures_processes() {
            for &size in sizes {
                tables.extend(self.in_memory(input, size).map(|rows| table(size, rows)));
            }
            return tables;
        }
        for route in Route::all().into_iter().filter(|route| route.suits(input.job())) {
            let max_size = match self.routes[..] {
                [] if self.is_io || route == Route::ToNull => route.default_max_size(),
                _ if self.routes.contains(&route) => usize::MAX,
                _ => continue,
            };
            let sizes: Vec<_> = sizes.iter().map(|&size| size.min(max_size)).collect();
            for size in ascending(&sizes) {
                tables.extend(self.processes(input.job(), route).map(|rows| table(size, rows)));
            }
        }
        tables
    }

    /// `None` if no selected contender fits. A table keeps its baseline and its readers, which the
    /// other rows are relative to.
    fn in_memory(&self, input: &TableInput, size: usize) -> Option<Contenders> {
        use Contender::{Doubled, Memcpy, Readers, Search, Table, Threads};
        let job = input.job();
        let mut all = job.contenders(&self.thread_counts());
        // By default, text is measured in the cache for the kernels, and past it for the pipeline.
        if self.sizes.is_empty() && matches!(input, TableInput::Generated(JobKind::Caesar, ..)) {
            match size {
                IN_CACHE => all = job.contenders(&[]),
                _ => all.retain(|row| matches!(row, Memcpy | Table | Threads(_) | Readers(_))),
            }
        }
        let is_selected = |row: &Contender| {
            let is_slow = matches!(row, Search | Doubled) && size > SLOW_BASELINES_UP_TO;
            self.selects(&row.to_string(), !is_slow)
        };
        if !all.iter().any(is_selected) {
            return None;
        }
        all.retain(|row| is_selected(row) || *row == job.baseline() || matches!(row, Readers(_)));
        Some(Contenders::InMemory(all))
    }

    /// `None` if none of vici's selected contenders fits. A table keeps its tools and its programs.
    fn processes(&self, job: JobKind, route: Route) -> Option<Contenders> {
        let mut all = Process::all(job, route, &self.programs, &self.thread_counts());
        all.retain(|row| match row {
            Process::Tool(_) | Process::Program(_) => true,
            Process::Vici(Mode::Level(_)) => self.selects(&row.to_string(), false),
            Process::Vici(Mode::Threads(_)) => self.selects(&row.to_string(), true),
            Process::Vici(Mode::Unmapped(_)) => self.selects(&row.to_string(), self.is_io),
        });
        let has_vici = all.iter().any(|row| matches!(row, Process::Vici(_)));
        has_vici.then_some(Contenders::Processes(route, all))
    }

    fn selects(&self, row: &String, by_default: bool) -> bool {
        if self.rows.is_empty() { by_default } else { self.rows.contains(row) }
    }
}

/// By its name in a filter or in a report.
fn workload_named(word: &str) -> Option<Workload> {
    let found = WORKLOADS.into_iter().find(|&(job, name, workload)| {
        word == name
            || word.eq_ignore_ascii_case(&TableInput::Generated(job, name, workload).name())
    });
    found.map(|(.., workload)| workload)
}

/// Whether `filter` is `name` or a word of it, such as `plain`, or `threads` for any count.
fn matches_name(filter: &str, name: &str) -> bool {
    let mut words = name.split(' ').filter(|word| word.parse::<usize>().is_err());
    name == filter || words.any(|word| word.trim_end_matches('s') == filter.trim_end_matches('s'))
}

fn ascending(numbers: &[usize]) -> Vec<usize> {
    let mut numbers = numbers.to_vec();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
