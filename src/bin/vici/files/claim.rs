//! Starts a run that replaces its inputs, or narrows its plan to what an earlier try has left to do.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use vici::Output;

use super::fingerprint::Fingerprint;
use super::inputs::{Entry, EntryKind, Inputs, report_left_out};
use super::journal::{FileState, Journal, NOTHING_REPLACED, Recovery, Run};
use super::plan::{Plan, mark_in_place};
use super::processor::Processor;
use super::rehearsal;
use super::request::{Request, Target, Walk};
use super::resolve::Resolver;
use crate::status::{Failure, Result, Status, log};

const IN_DOUBT: &str =
    "it has changed since the run began, so it was left alone; check whether its text is shifted";

/// What the journals say of a plan. Nothing has been written yet.
#[derive(Default)]
pub struct Claim {
    /// The files as they were before any journal was read. So a run that replaces one and ends
    /// meanwhile does not go unseen.
    listed: HashMap<PathBuf, Option<Fingerprint>>,
    recovery: Option<Recovery>,
}

impl Claim {
    /// Fails if another run claims any file that `plan` replaces.
    pub fn new(plan: &mut Plan) -> Result<Self> {
        let mut claim = Self::default();
        claim.list(&plan.entries)?;
        if claim.listed.is_empty() && !matches!(plan.request.target, Target::InPlace) {
            return Ok(claim);
        }
        let Some(earlier) = claim.run(plan).find(None)? else { return Ok(claim) };
        // The journal says which files are the run's, whatever a walk would leave out today.
        let planned: HashSet<_> = plan.replaced().collect();
        let mut all = all_files(&plan.request)?;
        let is_candidate = |path: &Path| planned.contains(path) || earlier.record.lists(path);
        all.retain(|entry| entry.replaced.as_deref().is_some_and(is_candidate));
        claim.list(&all)?;
        let paths = all.iter().filter_map(|entry| entry.replaced.as_deref());
        let files: Vec<_> = paths.map(|path| (path, claim.listed[path])).collect();
        plan.request.cipher.binary |= earlier.command.cipher.binary;
        plan.is_undo = earlier.is_undo;
        let recovery = Recovery::new(earlier, &files);
        narrow(plan, all, &recovery);
        claim.recovery = Some(recovery);
        Ok(claim)
    }

    /// Starts the journal, if `plan` needs one. A new run is rehearsed first.
    pub fn begin(mut self, plan: &mut Plan, processor: &dyn Processor) -> Result<Option<Journal>> {
        // Any other run replaces one input at most, in one step.
        if !matches!(plan.request.target, Target::InPlace) {
            return Ok(None);
        }
        let mut journal = None;
        if let Some(recovery) = self.recovery.take() {
            journal = Some(Journal::resume(&self.run(plan), recovery)?);
            self.listed.keys().for_each(Output::clean_up_after_replace);
        } else if rehearsal::check(plan, processor) == Status::Done {
            report_left_out(&plan.entries);
            plan.entries.retain(|entry| !entry.is_left_out());
            // The others are now the run's, so each is done or fails.
            plan.request.only_text = false;
            if !plan.entries.is_empty() {
                journal = Some(Journal::create(&self.run(plan))?);
            }
        } else {
            return Err(Failure::new(NOTHING_REPLACED));
        }
        plan.temporaries.iter().for_each(Output::remove_if_abandoned);
        Ok(journal)
    }

    fn list(&mut self, entries: &[Entry]) -> Result<()> {
        for path in entries.iter().filter_map(|entry| entry.replaced.as_ref()) {
            self.listed.insert(path.clone(), Fingerprint::read(path)?);
        }
        Ok(())
    }

    fn run<'a>(&self, plan: &'a Plan) -> Run<'a> {
        Run {
            request: &plan.request,
            roots: &plan.roots,
            files: plan.replaced().map(|path| (path, self.listed[path])).collect(),
        }
    }
}

/// Every file that the request's paths lead to.
fn all_files(request: &Request) -> Result<Vec<Entry>> {
    let request =
        Request { paths: request.paths.clone(), walk: Walk::Unfiltered, ..Request::default() };
    let entries = mark_in_place(Inputs::find(&request).entries, &mut Resolver::default())?;
    for entry in &entries {
        if let EntryKind::Unusable(failure @ Failure::Transient(_)) = &entry.kind {
            return Err(failure.clone());
        }
    }
    Ok(entries)
}

/// Leaves in `plan` what is still to do of `all` the files, and names those that are left alone.
fn narrow(plan: &mut Plan, all: Vec<Entry>, recovery: &Recovery) {
    let Recovery { states, missing, .. } = recovery;
    let is_undo = plan.is_undo;
    let count = |state| states.iter().filter(|&&other| other == state).count();
    let verb = if is_undo { "undoing" } else { "finishing" };
    let done = count(FileState::Shifted);
    let total = states.len() - count(FileState::Unlisted);
    log(format_args!("{verb} a run that was cut short: it had done {done} of {total} files"));

    // What cannot be listed is still an error. What has gone is named below.
    let is_there = |entry: &Entry| !matches!(entry.path.try_exists(), Ok(false));
    plan.entries.retain(|entry| entry.replaced.is_none() && is_there(entry));
    let mut unlisted = Vec::new();
    for (mut entry, state) in all.into_iter().zip(states) {
        match (state, is_undo) {
            (FileState::Original, true) | (FileState::Shifted, false) => {}
            (FileState::Original, false) | (FileState::Shifted, true) => plan.entries.push(entry),
            (FileState::InDoubt, _) => {
                entry.refuse(IN_DOUBT);
                plan.entries.push(entry);
            }
            (FileState::Unlisted, _) => unlisted.push(entry),
        }
    }
    for entry in &unlisted {
        let input = entry.open_for(&plan.request);
        if input.and_then(|mut input| entry.leave_out(&plan.request, &mut input)) != Ok(true) {
            log(format_args!("{}: left alone, as the run did not list it", entry.name()));
        }
    }
    report_left_out(&unlisted);
    plan.request.only_text = false;
    for (name, may_be_shifted) in missing {
        if is_undo && *may_be_shifted {
            let reason = "it was shifted, and was not found, so it is not restored";
            let failure = Failure::Message(format!("{name}: {reason}"));
            plan.entries.push(Entry::unusable(Path::new(""), failure));
        } else {
            log(format_args!("{name}: the run listed it, and it is no longer there"));
        }
    }
}
