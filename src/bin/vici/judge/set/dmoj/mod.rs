//! Finds the cases of each DMOJ problem from its `init.yml`.

mod patterns;
mod rules;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use patterns::CaseNumber;
use rules::CaseSettings;

use super::config::{Config, Requirement, SetFormat};
use super::tree::{Tree, TreeFile, resolve};
use super::yaml::Node;
use super::{Answer, Case, Set, SetFaultKind, archive, pairing};
use crate::judge::scoring::Scoring;
use crate::judge::{Error, Result};

pub const CONFIG: &str = "init.yml";

/// The names that an `init.yml` gives for a case. The files may not exist.
struct CaseNames {
    input: PathBuf,
    answer: Option<PathBuf>,
}

/// Adds the cases of every `init.yml` to `set`, and removes the files of its folder from `files`.
/// Returns the scoring of each problem.
pub fn add_problems(tree: &Tree, files: &mut Vec<TreeFile>, set: &mut Set) -> Result<Vec<Scoring>> {
    let configs = files.iter().filter(|(path, _)| path.ends_with(CONFIG));
    let folders: HashSet<&Path> = configs.filter_map(|&(path, _)| path.parent()).collect();
    let mut problems = BTreeMap::new();
    files.retain(|&(path, file)| {
        // A file belongs to the innermost problem.
        let Some(folder) = path.ancestors().find(|dir| folders.contains(dir)) else { return true };
        let problem = problems.entry(folder).or_insert_with(|| tree.empty_subtree(folder));
        problem.files.insert(path.strip_prefix(folder).unwrap_or(path).to_owned(), file.clone());
        false
    });
    let mut scorings = Vec::new();
    for (folder, problem) in problems {
        scorings.extend(add_problem(&problem, folder, set)?);
    }
    Ok(scorings)
}

/// `prefix` is the problem's folder in the set.
fn add_problem(problem: &Tree, prefix: &Path, set: &mut Set) -> Result<Option<Scoring>> {
    let Some((_, file)) = problem.get(CONFIG) else { return Ok(None) };
    let fail = |cause: String| Error::for_path(file.path(), cause);
    // A few aliases could expand to more cases than memory holds, so none is allowed.
    let yaml = Node::parse(file, 0)?;
    set.config.format = Some(SetFormat::Dmoj);
    check_keys(&yaml, &mut set.config).map_err(fail)?;

    // The files that the problem names. The others are reported as skipped.
    let mut used = HashSet::new();
    let mut archive = None;
    if let Some(name) = yaml["archive"].as_text() {
        let missing = || fail(format!("the archive {name} is not beside it"));
        let (path, zip) = problem.get(name).ok_or_else(missing)?;
        used.insert(path.clone());
        archive = Some(archive::open(zip)?);
    }
    let data = archive.as_ref().unwrap_or(problem);

    let settings = CaseSettings::default().with(&yaml);
    let mut listed = Vec::new();
    if let Some(list) = yaml.get("pretest_test_cases") {
        let mut pretests = settings.clone();
        pretests.is_pretest = true;
        read_list(list, &pretests, &mut listed).map_err(fail)?;
    }
    let first_group = next_group(&listed);
    let mut cases = Vec::new();
    match yaml.get("test_cases") {
        Some(formats) if patterns::has_format(formats) => {
            let mut found = Vec::new();
            for (number, [input, answer]) in patterns::pair(formats, data).map_err(fail)? {
                if let Some(input) = input {
                    found.push((number, CaseNames { input, answer }));
                } else if let Some(answer) = answer {
                    set.add_fault(&prefix.join(&answer), SetFaultKind::LoneAnswer);
                    used.insert(answer);
                }
            }
            listed.extend(patterns::assign_groups(found, &settings, first_group));
        }
        None | Some(Node::Map(_)) => {
            let found = pair_by_name(data, archive.is_some(), prefix, set);
            cases = patterns::assign_groups(found, &settings, first_group);
        }
        Some(list) => read_list(list, &settings, &mut listed).map_err(fail)?,
    }
    if !listed.is_empty() {
        let names = listed.iter().flat_map(|(names, _)| names.answer.iter().chain([&names.input]));
        used.extend(names.filter_map(|name| resolve(name)));
        let files = [problem].into_iter().chain(&archive).flat_map(|tree| tree.files.keys());
        files.filter(|&path| !used.contains(path)).for_each(|path| set.skip_file(prefix, path));
    }
    for (names, settings) in listed {
        match find_case(&names, problem, data, prefix) {
            Ok(case) => cases.push((case, settings)),
            Err((name, cause)) => set.add_fault(&prefix.join(name), cause),
        }
    }

    let mut indexed = Vec::new();
    for (case, settings) in cases {
        let text_mode = settings.text_mode();
        indexed.push((set.cases.len(), settings));
        set.cases.push(Case { text_mode, ..case });
    }
    indexed.sort_by_key(|(_, settings)| settings.group);
    let rules = rules::read(problem, &indexed, &mut set.config);
    Ok(set.apply(rules.map_err(fail)))
}

/// Looks at any depth for the keys that make DMOJ run code.
fn check_keys(node: &Node, config: &mut Config) -> Result<(), String> {
    if let Node::List(items) = node {
        return items.iter().try_for_each(|item| check_keys(item, config));
    }
    for (key, value) in node.pairs() {
        if key == "interactive" {
            config.requirements.insert(Requirement::Interaction);
        } else if key == "custom_judge" || key == "signature_grader" {
            config.requirements.insert(Requirement::Grader);
        } else if key.ends_with('+') {
            return Err(format!("the key \"{key}\" holds Python, which vici does not run"));
        }
        check_keys(value, config)?;
    }
    Ok(())
}

fn next_group(listed: &[(CaseNames, CaseSettings)]) -> usize {
    listed.last().map_or(0, |(_, settings)| settings.group + 1)
}

fn read_list<'a>(
    list: &'a Node,
    outer: &CaseSettings<'a>,
    listed: &mut Vec<(CaseNames, CaseSettings<'a>)>,
) -> Result<(), String> {
    let Node::List(items) = list else {
        return Err("expected a list of cases under test_cases or batched".into());
    };
    for item in items {
        let mut settings = outer.with(item);
        if !outer.is_batched {
            settings.group = next_group(listed);
        }
        if let Some(batch) = item.get("batched") {
            read_list(batch, &settings, listed)?;
        } else if let Some(input) = settings.text("in") {
            let answer = settings.text("out").map(PathBuf::from);
            listed.push((CaseNames { input: input.into(), answer }, settings));
        } else {
            let number = listed.len() + 1;
            return Err(format!("case {number} has no \"in\" file, and vici runs no generator"));
        }
    }
    Ok(())
}

/// The cases of a problem that gives no list and no pattern.
fn pair_by_name(
    data: &Tree,
    is_zip: bool,
    prefix: &Path,
    set: &mut Set,
) -> Vec<(CaseNumber, Case)> {
    let mut files = Vec::from_iter(&data.files);
    // In an archive, DMOJ takes only the files that have a number.
    let has_number =
        |(path, _): &TreeFile| path.to_string_lossy().contains(|c: char| c.is_ascii_digit());
    if is_zip && files.iter().any(has_number) {
        for (path, _) in files.extract_if(.., |file| !has_number(file)) {
            set.skip_file(prefix, path);
        }
    }
    let number = |path: &Path| CaseNumber::from_path(path.strip_prefix(prefix).unwrap_or(path));
    let cases = pairing::pair(data, &files, prefix, set);
    cases.into_iter().map(|case| (number(&case.path), case)).collect()
}

/// An error has the name that is at fault.
fn find_case(
    names: &CaseNames,
    problem: &Tree,
    data: &Tree,
    prefix: &Path,
) -> Result<Case, (PathBuf, SetFaultKind)> {
    let resolved =
        |name: &PathBuf| resolve(name).ok_or((name.clone(), SetFaultKind::OutsideFolder));
    let input_path = resolved(&names.input)?;
    let answer_path = names.answer.as_ref().map(resolved).transpose()?;
    // As in DMOJ, a file beside `init.yml` hides one in the archive.
    let find = |path: &Path| problem.files.get(path).or_else(|| data.files.get(path)).cloned();
    let Some(input) = find(&input_path) else {
        return Err((input_path, SetFaultKind::MissingInput));
    };
    let answer = match answer_path.as_deref().and_then(find) {
        Some(answer) => Answer::Stored(answer),
        None => Answer::Missing(data.on_disk().zip(answer_path).map(|(dir, path)| dir.join(path))),
    };
    Ok(Case::new(prefix.join(input_path), input, answer))
}
