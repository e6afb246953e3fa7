//! Pairs inputs with answers by their names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::tree::{Location, Tree};
use super::{Answer, Case, Set};

enum Role {
    /// With the names that its answer may have, the usual one first.
    Input(Vec<PathBuf>),
    Answer,
    Other,
}

/// Adds the cases of `tree` to `set`, with their names under `prefix`.
pub fn pair(tree: &Tree, prefix: &Path, set: &mut Set) {
    // A missing answer is named as the other answers of the set are.
    let prefers_ans =
        tree.files.keys().any(|path| path.extension().is_some_and(|end| end == "ans"));
    let (mut answers, mut used) = (Vec::new(), HashSet::new());
    for (path, input) in &tree.files {
        let names = match role(path, prefers_ans || is_kattis(path)) {
            Role::Input(names) => names,
            Role::Answer => {
                answers.push((path, input));
                continue;
            }
            Role::Other => continue,
        };
        let case = |answer| Case { path: prefix.join(path), input: input.clone(), answer };
        let found: Vec<_> =
            names.iter().filter_map(|name| tree.files.get_key_value(name)).collect();
        if found.is_empty() {
            set.cases.push(case(Answer::Missing(
                tree.folder.as_ref().map(|folder| folder.join(&names[0])),
            )));
        }
        // An input with two answers is two cases, so that neither goes unchecked.
        for (name, answer) in found {
            used.insert(name);
            set.cases.push(case(Answer::Stored(answer.clone())));
        }
    }
    for (path, _) in
        answers.into_iter().filter(|&(path, file)| !used.contains(path) && !is_program(path, file))
    {
        set.flaw(&prefix.join(path), "an answer with no input");
    }
}

fn role(path: &Path, prefers_ans: bool) -> Role {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_number = !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_digit());
    let ends = match extension {
        "in" if prefers_ans => ["ans", "out"],
        "in" => ["out", "ans"],
        "IN" => ["OUT", "ANS"],
        "" if is_number => return input(vec![path.with_extension("a")]),
        "txt" if stem.starts_with("input") => {
            return input(vec![path.with_file_name(name.replacen("input", "output", 1))]);
        }
        "out" | "ans" | "OUT" | "ANS" => return Role::Answer,
        "a" if is_number => return Role::Answer,
        "txt" if stem.starts_with("output") => return Role::Answer,
        _ => return Role::Other,
    };
    input(ends.map(|end| path.with_extension(end)).into())
}

/// An input whose answer has one of these names: beside it, or in `out/` if it is in `in/`.
fn input(beside: Vec<PathBuf>) -> Role {
    let in_twin_folder = |name: &PathBuf| {
        let folder = name.parent()?;
        let twin = [("in", "out"), ("input", "output"), ("inputs", "outputs")]
            .into_iter()
            .find(|(from, _)| folder.ends_with(from))?;
        Some(folder.with_file_name(twin.1).join(name.file_name()?))
    };
    Role::Input(beside.iter().cloned().chain(beside.iter().filter_map(in_twin_folder)).collect())
}

fn is_kattis(path: &Path) -> bool {
    path.ancestors()
        .any(|folder| folder.ends_with("data/sample") || folder.ends_with("data/secret"))
}

/// A compiler's `a.out`, left among the cases.
fn is_program(path: &Path, file: &Location) -> bool {
    path.ends_with("a.out")
        && file.read().is_ok_and(|bytes| {
            bytes.starts_with(b"\x7fELF") || bytes.starts_with(b"\xcf\xfa\xed\xfe")
        })
}
