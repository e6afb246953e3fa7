//! Starts a run that replaces its inputs, or narrows its plan to what an earlier try has left to do.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::path::{Path, PathBuf};

use vici::Output;

use super::fingerprint::Fingerprint;
use super::inputs::{Entry, EntryKind, Inputs, report_left_out};
use super::journal::{FileState, Found, Journal, NOTHING_REPLACED, Recovery, Run};
use super::plan::{Plan, mark_in_place};
use super::processor::Processor;
use super::rehearsal;
use super::request::{Request, Target, Walk};
use super::resolve::Resolver;
use crate::status::{Failure, Result, Status, log};

/// What the journals say of a plan. Nothing has been written yet.
#[derive(Default)]
pub struct Claim {
    /// The files as they were before any journal was read. So a run that replaces one and ends
    /// meanwhile does not go unseen.
    listed: HashMap<PathBuf, Option<Fingerprint>>,
    found: Found,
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
        claim.found = claim.run(plan).find(None)?;
        let Some(earlier) = claim.found.earlier.take() else { return Ok(claim) };
        let was_binary = earlier.binary;
        // The journal says which files are the run's, whatever a walk would leave out today.
        let all = all_files(&plan.request)?;
        claim.list(&all)?;
        let paths = all.iter().filter_map(|entry| entry.replaced.as_deref());
        let files: Vec<_> = paths.map(|path| (path, claim.listed[path])).collect();
        let recovery = Recovery::new(earlier, &files, plan.request.keep_times);
        narrow(plan, all, &recovery);
        plan.request.cipher.binary |= was_binary;
        plan.is_undo = recovery.is_undo;
        claim.recovery = Some(recovery);
        Ok(claim)
    }

    /// Starts the journal, if `plan` needs one. A new run is rehearsed first.
    pub fn begin(mut self, plan: &mut Plan, processor: &dyn Processor) -> Result<Option<Journal>> {
        // One output is replaced in one step.
        if matches!(plan.request.target, Target::Shared(_)) {
            return Ok(None);
        }
        self.found.remove_stale_markers();
        let journal = if let Some(recovery) = self.recovery.take() {
            let markers = mem::take(&mut self.found.markers);
            let journal = Journal::resume(&self.run(plan), recovery, markers)?;
            self.listed.keys().for_each(Output::clean_up_after_replace);
            journal
        } else {
            if self.listed.is_empty() {
                return Ok(None);
            }
            if rehearsal::check(plan, processor) != Status::Done {
                return Err(Failure::new(NOTHING_REPLACED));
            }
            report_left_out(&plan.entries);
            plan.entries.retain(|entry| !entry.is_left_out());
            match self.run(plan) {
                run if run.files.is_empty() => return Ok(None),
                run => Journal::create(&run)?,
            }
        };
        plan.temporaries.iter().for_each(Output::remove_if_abandoned);
        Ok(Some(journal))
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
            out_dir: plan.out_dir.as_deref(),
            files: plan.replaced().map(|path| (path, self.listed[path])).collect(),
        }
    }
}

/// Every regular file that the request's paths lead to.
fn all_files(request: &Request) -> Result<Vec<Entry>> {
    let request =
        Request { paths: request.paths.clone(), walk: Walk::Unfiltered, ..Request::default() };
    let mut entries = mark_in_place(Inputs::find(&request).entries, &mut Resolver::default())?;
    for entry in &entries {
        if let EntryKind::Unusable(failure @ Failure::Transient(_)) = &entry.kind {
            return Err(failure.clone());
        }
    }
    entries.retain(|entry| entry.replaced.is_some());
    Ok(entries)
}

/// Leaves in `plan` what is still to do of `all` the files, and names those that are left alone.
fn narrow(plan: &mut Plan, all: Vec<Entry>, recovery: &Recovery) {
    let Recovery { is_undo, ref states, ref missing, .. } = *recovery;
    let count = |state| states.iter().filter(|&&other| other == state).count();
    let verb = if is_undo { "undoing" } else { "finishing" };
    let done = count(FileState::Shifted);
    let total = states.len() - count(FileState::Unlisted);
    log(format_args!("{verb} a run that was cut short: it had done {done} of {total} files"));

    let planned: HashSet<_> = plan.replaced().map(Path::to_owned).collect();
    plan.entries.retain(|entry| match entry.kind {
        // The journal names a file that has gone.
        EntryKind::Unusable(_) => !matches!(entry.path.try_exists(), Ok(false)),
        // An output that replaces no input has nothing to undo.
        _ => entry.replaced.is_none() && !is_undo,
    });
    let mut unlisted = Vec::new();
    for (mut entry, state) in all.into_iter().zip(states) {
        match (state, is_undo) {
            (FileState::Original, true) | (FileState::Shifted, false) => continue,
            (FileState::Original, false) | (FileState::Shifted, true) => {}
            (FileState::InDoubt, _) => entry.refuse(
                "it has changed since the run began, so it was left alone; check whether its text is shifted",
            ),
            (FileState::Unlisted, _) => {
                let is_planned = entry.replaced.as_ref().is_some_and(|it| planned.contains(it));
                unlisted.extend(is_planned.then_some(entry));
                continue;
            }
        }
        // It is the run's, so it is done or it fails, and is never left out.
        entry.is_found = false;
        plan.entries.push(entry);
    }
    for entry in &unlisted {
        let input = entry.open_for(&plan.request);
        if input.and_then(|mut input| entry.leave_out(&plan.request, &mut input)) != Ok(true) {
            log(format_args!("{}: left alone, as the run did not list it", entry.name()));
        }
    }
    report_left_out(&unlisted);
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
