//! One table to measure: its input, and its contenders.

use std::rc::Rc;

use vici::suite::{Contender, JobKind};
use vici::workload::Workload;

use super::process::Process;
use super::route::Route;
use super::user_file::UserFile;

pub struct TableSpec {
    pub input: TableInput,
    /// Whole cases come to a little more or less.
    pub size: usize,
    pub contenders: Contenders,
}

#[derive(Clone)]
pub enum TableInput {
    /// A workload's job, its name in a filter, and its generator.
    Generated(JobKind, &'static str, Workload),
    File(Rc<UserFile>),
}

pub enum Contenders {
    InMemory(Vec<Contender>),
    Processes(Route, Vec<Process>),
}

impl TableSpec {
    pub fn route(&self) -> Option<Route> {
        match self.contenders {
            Contenders::InMemory(_) => None,
            Contenders::Processes(route, _) => Some(route),
        }
    }

    pub fn contender_names(&self) -> Vec<String> {
        match &self.contenders {
            Contenders::InMemory(all) => all.iter().map(ToString::to_string).collect(),
            Contenders::Processes(_, all) => all.iter().map(ToString::to_string).collect(),
        }
    }

    /// A file name that the tables of one run share if they have the same bytes.
    pub fn input_id(&self) -> String {
        match self.input {
            TableInput::Generated(_, name, _) => format!("{name}-{}", self.size),
            TableInput::File(_) => format!("input-{}", self.size),
        }
    }

    /// Generates or copies the bytes to measure.
    pub fn bytes(&self) -> vici::Result<Vec<u8>> {
        /// In memory, copies of this much prose do as well as more. A compressor would notice them.
        const DISTINCT_TEXT: usize = 4_000_000;
        match &self.input {
            TableInput::File(file) => Ok(file.prefix(self.size).to_vec()),
            TableInput::Generated(.., Workload::Text)
                if self.size > DISTINCT_TEXT && self.route().is_none() =>
            {
                let copies = self.size.div_ceil(DISTINCT_TEXT);
                let mut text = Workload::Text.to_vec(DISTINCT_TEXT, 0)?.repeat(copies);
                text.truncate(self.size);
                Ok(text)
            }
            TableInput::Generated(.., workload) => workload.to_vec(self.size, 0),
        }
    }
}

impl TableInput {
    pub fn job(&self) -> JobKind {
        match self {
            Self::Generated(job, ..) => *job,
            Self::File(file) => file.job,
        }
    }

    /// Its name in a report.
    pub fn name(&self) -> String {
        match self {
            Self::Generated(JobKind::Caesar, name, _) => (*name).into(),
            Self::Generated(JobKind::Cases, name, _) => format!("{name} Caesar cases"),
            Self::Generated(JobKind::Conquest, name, _) => format!("{name} cases"),
            Self::File(file) => file.name.clone(),
        }
    }
}
