//! The cases that a DMOJ `init.yml` lists.

mod keys;
mod patterns;
mod rules;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use keys::Keys;
use patterns::Position;

use super::config::{Format, Requirement};
use super::tree::{Tree, resolve};
use super::yaml::Node;
use super::{Answer, Case, Cause, Set, archive, names};
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result};

pub const CONFIG: &str = "init.yml";

struct Listed<'a> {
    input: PathBuf,
    answer: Option<PathBuf>,
    keys: Keys<'a>,
}

/// Adds the cases of every `init.yml` to `set`, and removes the files it speaks for from `tree`.
/// Returns the scoring of each.
pub fn take_listed(tree: &mut Tree, set: &mut Set) -> Result<Vec<Scoring>> {
    let folders: HashSet<_> = tree.named(CONFIG).map(|(folder, _)| folder.to_owned()).collect();
    let mut problems = BTreeMap::<_, Tree>::new();
    for (path, file) in std::mem::take(&mut tree.files) {
        // An inner folder takes its files before the one around it does.
        match path.ancestors().find_map(|folder| folders.get(folder)) {
            Some(folder) => {
                let inside = path.strip_prefix(folder).unwrap_or(&path).to_owned();
                let problem = problems.entry(folder).or_insert_with(|| tree.empty_below(folder));
                problem.files.insert(inside, file)
            }
            None => tree.files.insert(path, file),
        };
    }
    let scorings = problems.iter().map(|(folder, beside)| add_problem(beside, folder, set));
    scorings.filter_map(Result::transpose).collect()
}

fn add_problem(beside: &Tree, prefix: &Path, set: &mut Set) -> Result<Option<Scoring>> {
    let Some(file) = beside.files.get(Path::new(CONFIG)) else { return Ok(None) };
    let refuse = |cause: String| Error::at(file.path(), cause);
    let config = Node::read_without_aliases(file)?;
    set.config.add_problem(Format::Dmoj);
    for key in config.keys() {
        match key {
            "interactive" => _ = set.config.requirements.insert(Requirement::Interaction),
            "custom_judge" | "signature_grader" => {
                set.config.requirements.insert(Requirement::Grader);
            }
            _ if key.ends_with('+') => {
                let cause = format!("the key \"{key}\" holds Python, which vici does not run");
                return Err(refuse(cause));
            }
            _ => {}
        }
    }
    let zip = config.text("archive").map(|name| {
        let zip = resolve(name.as_ref()).and_then(|name| beside.files.get_key_value(&name));
        zip.ok_or_else(|| refuse(format!("the archive {name} is not beside it")))
    });
    let zip = zip.transpose()?;
    let archive = zip.map(|(_, zip)| archive::open(zip)).transpose()?;

    let (keys, data) = (Keys::default().within(&config), archive.as_ref().unwrap_or(beside));
    let mut named: HashSet<PathBuf> = zip.iter().map(|&(name, _)| name.clone()).collect();
    let mut listed = Vec::new();
    if let Some(cases) = config.get("pretest_test_cases") {
        let mut keys = keys.clone();
        keys.is_pretest = true;
        list(cases, &keys, &mut listed).map_err(refuse)?;
    }
    let first_item = listed.last().map_or(0, |case| case.keys.item + 1);
    let case_points = config.get("test_cases.case_points");
    let mut members = Vec::new();
    match config.get("test_cases") {
        Some(formats) if patterns::KEYS.iter().any(|(key, _)| formats.text(key).is_some()) => {
            let mut found = Vec::new();
            for (position, [input, answer]) in patterns::pair(formats, data).map_err(refuse)? {
                if let Some(input) = input {
                    found.push((position, (input, answer)));
                } else if let Some(lone) = answer {
                    set.flaw(&prefix.join(&lone), Cause::LoneAnswer);
                    named.insert(lone);
                }
            }
            let found = patterns::arrange(found, &keys, first_item, case_points);
            let case = |((input, answer), keys)| Listed { input, answer, keys };
            listed.extend(found.into_iter().map(case));
        }
        // DMOJ then goes by the files' names too.
        None | Some(Node::Map(_)) => {
            let first = set.cases.len();
            let mut data = data.clone();
            // In an archive, it takes only those with a number.
            if archive.is_some() && data.files.keys().any(|name| patterns::has_number(name)) {
                for name in data.files.keys().filter(|name| !patterns::has_number(name)) {
                    set.pass_over(prefix, name);
                }
                data.files.retain(|name, _| patterns::has_number(name));
            }
            names::pair(&data, prefix, set);
            let mut found = Vec::new();
            for (index, case) in set.cases.iter_mut().enumerate().skip(first) {
                case.line_ends = keys.line_ends();
                let name = case.path.strip_prefix(prefix).unwrap_or(&case.path);
                found.push((Position::of_usual_name(name), index));
            }
            members = patterns::arrange(found, &keys, first_item, case_points);
        }
        Some(cases) => list(cases, &keys, &mut listed).map_err(refuse)?,
    }
    if !listed.is_empty() {
        let names = listed.iter().flat_map(|case| case.answer.iter().chain([&case.input]));
        named.extend(names.filter_map(|name| resolve(name)));
        let files = [beside].into_iter().chain(&archive).flat_map(|tree| tree.files.keys());
        files.filter(|&path| !named.contains(path)).for_each(|path| set.pass_over(prefix, path));
    }
    for listed in listed {
        match listed.find(beside, archive.as_ref(), prefix) {
            Ok(case) => {
                members.push((set.cases.len(), listed.keys));
                set.cases.push(case);
            }
            Err((name, cause)) => set.flaw(&prefix.join(name), cause),
        }
    }
    members.sort_by_key(|(_, keys)| keys.item);
    let rules = rules::read(beside, &members, &mut set.config).map_err(refuse);
    Ok(set.apply(members.iter().map(|&(index, _)| index), rules))
}

fn list<'a>(
    cases: &'a Node,
    around: &Keys<'a>,
    listed: &mut Vec<Listed<'a>>,
) -> Result<(), String> {
    let Node::List(cases) = cases else {
        return Err("expected a list of cases under test_cases or batched".into());
    };
    for case in cases {
        let mut keys = around.within(case);
        if !around.is_batched {
            keys.item = listed.last().map_or(0, |case| case.keys.item + 1);
        }
        match (case.get("batched"), keys.text("in")) {
            (Some(batch), _) => list(batch, &keys, listed)?,
            (None, Some(input)) => {
                let answer = keys.text("out").map(PathBuf::from);
                listed.push(Listed { input: input.into(), answer, keys });
            }
            (None, None) => {
                let number = listed.len() + 1;
                return Err(format!(
                    "case {number} has no \"in\" file, and vici runs no generator"
                ));
            }
        }
    }
    Ok(())
}

impl Listed<'_> {
    /// The case, or the name that keeps it from being one.
    fn find(
        &self,
        beside: &Tree,
        archive: Option<&Tree>,
        prefix: &Path,
    ) -> Result<Case, (PathBuf, Cause)> {
        let inside = |name: &PathBuf| resolve(name).ok_or((name.clone(), Cause::ListedOutside));
        let (name, answer) = (inside(&self.input)?, self.answer.as_ref().map(inside).transpose()?);
        // As in DMOJ, a file beside the configuration hides one in the archive.
        let file =
            |name: &Path| beside.files.get(name).or_else(|| archive?.files.get(name)).cloned();
        let Some(input) = file(&name) else { return Err((name, Cause::ListedInVain)) };
        let answer = answer.as_deref().and_then(file).map(Answer::Stored).unwrap_or_else(|| {
            let folder = beside.on_disk().filter(|_| archive.is_none());
            Answer::Missing(folder.zip(answer).map(|(folder, name)| folder.join(name)))
        });
        let line_ends = self.keys.line_ends();
        Ok(Case { line_ends, ..Case::new(prefix.join(name), input, answer) })
    }
}
