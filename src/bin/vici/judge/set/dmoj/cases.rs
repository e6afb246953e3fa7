//! Finds the cases of a DMOJ problem: as they are listed, by patterns, or by their names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::patterns::{self, CaseNumber};
use super::settings::CaseSettings;
use crate::judge::Error;
use crate::judge::set::tree::{Tree, TreeFile, resolve};
use crate::judge::set::{Answer, Case, Location, Set, SetFaultKind, pairing, yaml};

/// The names that an `init.yml` gives for a case. The files may not exist.
struct CaseNames {
    input: Option<PathBuf>,
    answer: Option<PathBuf>,
}

type Listed<'a> = Vec<(CaseNames, CaseSettings<'a>)>;

/// Adds the cases to `set` in DMOJ's order, and returns the settings of each. `archive` comes with its
/// path in `problem`.
pub fn find<'a>(
    problem: &Tree,
    archive: Option<(&Path, Tree)>,
    top: &CaseSettings<'a>,
    set: &mut Set,
) -> Result<Vec<CaseSettings<'a>>, String> {
    let data = archive.as_ref().map_or(problem, |(_, archive)| archive);
    // The files that the problem names. The others are reported as skipped.
    let mut used: HashSet<PathBuf> = archive.iter().map(|(path, _)| path.into()).collect();
    let mut listed = Vec::new();
    if yaml::is_true(top.get("pretest_test_cases")) {
        let mut pretests = top.clone();
        pretests.is_pretest = true;
        read_list(top.get("pretest_test_cases"), &pretests, &mut listed)?;
    }
    let first_group = next_group(&listed);
    let mut by_name = Vec::new();
    match top.get("test_cases") {
        _ if patterns::has_format(top) => {
            let mut found = Vec::new();
            for (number, [input, answer]) in patterns::pair(top, data)? {
                if input.is_some() {
                    found.push((number, CaseNames { input, answer }));
                } else if let Some(answer) = answer {
                    set.add_fault(&answer, SetFaultKind::LoneAnswer);
                    used.insert(answer);
                }
            }
            listed.extend(patterns::assign_groups(found, top, first_group));
        }
        Value::Null | Value::Object(_) => {
            let found = pair_by_name(data, archive.is_some(), set);
            by_name = patterns::assign_groups(found, top, first_group);
        }
        list => read_list(list, top, &mut listed)?,
    }
    if !listed.is_empty() {
        let names = listed.iter().flat_map(|(names, _)| names.answer.iter().chain(&names.input));
        used.extend(names.filter_map(|name| resolve(name)));
        used.extend(by_name.iter().map(|(case, _)| case.path.clone()));
        let trees = [problem].into_iter().chain(archive.iter().map(|(_, archive)| archive));
        let files = trees.flat_map(|tree| tree.files.keys());
        files.filter(|&path| !used.contains(path)).for_each(|path| set.skip_file(path));
    }

    let mut cases = Vec::new();
    for (names, settings) in listed {
        match find_case(&names, problem, data, cases.len() + 1) {
            Ok(case) => cases.push((case, settings)),
            Err((name, cause)) => set.add_fault(&name, cause),
        }
    }
    let mut all_settings = Vec::new();
    for (case, settings) in cases.into_iter().chain(by_name) {
        set.cases.push(Case { text_mode: settings.text_mode(), ..case });
        all_settings.push(settings);
    }
    Ok(all_settings)
}

fn next_group(listed: &Listed) -> usize {
    listed.last().map_or(0, |(_, settings)| settings.group + 1)
}

fn read_list<'a>(
    list: &'a Value,
    outer: &CaseSettings<'a>,
    listed: &mut Listed<'a>,
) -> Result<(), String> {
    let Value::Array(items) = list else {
        return Err("expected a list of cases under test_cases or batched".into());
    };
    for item in items {
        let number = listed.len() + 1;
        let mut settings = outer.with(item);
        if !outer.is_batched {
            settings.group = next_group(listed);
        }
        let names = CaseNames { input: settings.path("in")?, answer: settings.path("out")? };
        if !item.is_object() || (outer.is_batched && item.get("batched").is_some()) {
            return Err(format!("case {number}: expected keys such as \"in\" and \"out\""));
        } else if let Some(batch) = item.get("batched") {
            read_list(batch, &settings, listed)?;
        } else if names.input.is_none() && yaml::is_true(settings.get("generator")) {
            return Err(format!("case {number} has no \"in\" file, and vici runs no generator"));
        } else {
            listed.push((names, settings));
        }
    }
    Ok(())
}

/// The cases of a problem that gives no list and no pattern.
fn pair_by_name(data: &Tree, is_zip: bool, set: &mut Set) -> Vec<(CaseNumber, Case)> {
    let mut files = Vec::from_iter(&data.files);
    // In an archive, DMOJ takes only the files that have a number.
    let has_number =
        |(path, _): &TreeFile| path.to_string_lossy().contains(|c: char| c.is_ascii_digit());
    if is_zip && files.iter().any(has_number) {
        files.extract_if(.., |file| !has_number(file)).for_each(|(path, _)| set.skip_file(path));
    }
    let cases = pairing::pair(data, &files, set).into_iter();
    let mut cases: Vec<_> = cases.map(|case| (CaseNumber::from_path(&case.path), case)).collect();
    cases.sort_by(|(a, _), (b, _)| a.cmp(b));
    if is_zip && let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let [first, second] = [0, 1].map(|at| pair[at].1.path.display());
        let cause =
            format!("DMOJ takes {first} and {second} for the same case; list the test_cases");
        set.config.error = Some(Error::for_path(&data.path, cause));
    }
    cases
}

/// A case with no input is named after its answer, or its `number`. An error has the name that is at
/// fault.
fn find_case(
    names: &CaseNames,
    problem: &Tree,
    data: &Tree,
    number: usize,
) -> Result<Case, (PathBuf, SetFaultKind)> {
    let resolved =
        |name: &PathBuf| resolve(name).ok_or((name.clone(), SetFaultKind::OutsideFolder));
    let input_path = names.input.as_ref().map(resolved).transpose()?;
    let answer_path = names.answer.as_ref().map(resolved).transpose()?;
    // As in DMOJ, a file beside `init.yml` hides one in the archive.
    let find = |path: &Path| problem.files.get(path).or_else(|| data.files.get(path)).cloned();
    let input = match &input_path {
        Some(path) => find(path).ok_or((path.clone(), SetFaultKind::MissingInput))?,
        None => Location::Memory(Vec::new()),
    };
    let name =
        input_path.or(answer_path.clone()).unwrap_or_else(|| format!("case {number}").into());
    let answer = match answer_path.as_deref().and_then(find) {
        Some(answer) => Answer::Stored(answer),
        None => Answer::Missing(data.on_disk().zip(answer_path).map(|(dir, path)| dir.join(path))),
    };
    Ok(Case::new(name, input, answer))
}
