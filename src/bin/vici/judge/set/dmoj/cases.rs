//! Finds the cases of a DMOJ problem: as they are listed, by patterns, or by their names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::patterns::{self, CaseNumber, FilePair};
use super::settings::CaseSettings;
use crate::judge::Error;
use crate::judge::set::tree::{Tree, TreeFile, resolve};
use crate::judge::set::{Answer, Case, Location, Set, SetFaultKind, pairing, yaml};

/// Adds cases to a set in DMOJ's order.
pub struct Finder<'a, 's> {
    pub problem: &'a Tree,
    /// The archive, or else the problem.
    pub data: &'a Tree,
    pub set: &'s mut Set,
    /// Those of each case.
    pub settings: Vec<CaseSettings<'a>>,
    /// The files that the problem names. The others are reported as skipped.
    pub used: HashSet<PathBuf>,
}

impl<'a> Finder<'a, '_> {
    /// Returns the settings of each case.
    pub fn find(mut self, top: &CaseSettings<'a>) -> Result<Vec<CaseSettings<'a>>, String> {
        let has_archive = self.data.path != self.problem.path;
        if yaml::is_true(top.get("pretest_test_cases")) {
            let mut pretests = top.clone();
            pretests.is_pretest = true;
            self.add_list(top.get("pretest_test_cases"), &pretests)?;
        }
        if patterns::has_format(top) {
            let mut found = patterns::pair(top, self.data)?;
            for [input, answer] in found.values() {
                if let (None, Some(answer)) = (input, answer) {
                    self.set.add_fault(answer, SetFaultKind::LoneAnswer);
                    self.used.insert(answer.clone());
                }
            }
            found.retain(|_, [input, _]| input.is_some());
            let found = Vec::from_iter(found);
            for (names, settings) in patterns::assign_groups(found, top, self.next_group()) {
                self.add_named(names, settings);
            }
        } else if let Value::Null | Value::Object(_) = top.get("test_cases") {
            let found = pair_by_name(self.data, has_archive, self.set);
            for (case, settings) in patterns::assign_groups(found, top, self.next_group()) {
                self.add(case, settings);
            }
            return Ok(self.settings);
        } else {
            self.add_list(top.get("test_cases"), top)?;
        }
        let archived = self.data.files.keys().filter(|_| has_archive);
        let files = self.problem.files.keys().chain(archived);
        files.filter(|&path| !self.used.contains(path)).for_each(|path| self.set.skip_file(path));
        Ok(self.settings)
    }

    fn next_group(&self) -> usize {
        self.settings.last().map_or(0, |settings| settings.group + 1)
    }

    fn add_list(&mut self, list: &'a Value, outer: &CaseSettings<'a>) -> Result<(), String> {
        let items =
            list.as_array().ok_or("expected a list of cases under test_cases or batched")?;
        for item in items {
            let number = self.settings.len() + 1;
            let mut settings = outer.with(item);
            if !outer.is_batched {
                settings.group = self.next_group();
            }
            let names = [settings.path("in")?, settings.path("out")?];
            if !item.is_object() || (outer.is_batched && item.get("batched").is_some()) {
                return Err(format!("case {number}: expected keys such as \"in\" and \"out\""));
            } else if let Some(batch) = item.get("batched") {
                self.add_list(batch, &settings)?;
            } else if names[0].is_none() && yaml::is_true(settings.get("generator")) {
                return Err(format!(
                    "case {number} has no \"in\" file, and vici runs no generator"
                ));
            } else {
                self.add_named(names, settings);
            }
        }
        Ok(())
    }

    /// The files may not exist. A case with no input is named after its answer, or its number.
    fn add_named(&mut self, mut names: FilePair, settings: CaseSettings<'a>) {
        for name in names.iter_mut().flatten() {
            let Some(path) = resolve(name) else {
                return self.set.add_fault(name, SetFaultKind::OutsideFolder);
            };
            self.used.insert(path.clone());
            *name = path;
        }
        let [input, answer] = names;
        let numbered = format!("case {}", self.settings.len() + 1);
        let name = input.clone().or(answer.clone()).unwrap_or(numbered.into());
        // As in DMOJ, a file beside `init.yml` hides one in the archive.
        let find =
            |path: &Path| self.problem.files.get(path).or(self.data.files.get(path)).cloned();
        let Some(input) = input.map_or(Some(Location::Memory(Vec::new())), |it| find(&it)) else {
            return self.set.add_fault(&name, SetFaultKind::MissingInput);
        };
        let target = self.data.on_disk().zip(answer.as_ref()).map(|(dir, path)| dir.join(path));
        let answer =
            answer.and_then(|it| find(&it)).map_or(Answer::Missing(target), Answer::Stored);
        self.add(Case::new(name, input, answer), settings);
    }

    fn add(&mut self, case: Case, settings: CaseSettings<'a>) {
        self.set.cases.push(Case { text_mode: settings.text_mode(), ..case });
        self.settings.push(settings);
    }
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
