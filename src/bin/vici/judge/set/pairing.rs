//! Pairs inputs with answers by their names, as oj, DMOJ, Kattis, Themis, Polygon and cf-tool give them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::tree::{Tree, TreeFile, has_extension};
use super::{Answer, Case, Location, Set, SetFaultKind};

/// The words that mark an input, each with the two for its answer, the usual one first.
const MARKERS: [(&str, [&str; 2]); 4] = [
    ("in", ["out", "ans"]),
    ("inp", ["out", "ans"]),
    ("input", ["output", "answer"]),
    ("inputs", ["outputs", "answers"]),
];

/// What a file is, by its name.
enum FileRole {
    /// With the paths that its answer may have, the usual one first.
    Input(Vec<PathBuf>),
    Answer,
    Other,
}

/// The cases among the `files` of `tree`. Records the other files in `set`.
pub fn pair(tree: &Tree, files: &[TreeFile<'_>], set: &mut Set) -> Vec<Case> {
    // Sets from Windows mix `1.in` with `1.OUT`.
    let lowercase = |path: &Path| path.as_os_str().to_ascii_lowercase();
    let mut by_lowercase = HashMap::<_, Vec<TreeFile<'_>>>::new();
    for &(path, file) in files {
        by_lowercase.entry(lowercase(path)).or_default().push((path, file));
    }
    // An answer's name may differ in case, unless another input's name differs only in case.
    let find = |answer: &Path, input: &Path| {
        let candidates = by_lowercase.get(&lowercase(answer))?;
        let exact = candidates.iter().find(|(path, _)| *path == answer);
        exact.or_else(|| candidates.first().filter(|_| by_lowercase[&lowercase(input)].len() == 1))
    };
    // A missing answer gets the extension and the folder that the set's other answers have.
    let has_ans = files.iter().any(|(path, _)| has_extension(path, &["ans"]));
    let folders: HashSet<_> = files.iter().map(|(path, _)| path.parent()).collect();

    let mut cases = Vec::new();
    let mut paired = HashSet::new();
    let (inputs, others): (Vec<TreeFile>, Vec<TreeFile>) =
        files.iter().partition(|(path, _)| matches!(classify(path, has_ans), FileRole::Input(_)));
    for (path, input) in inputs.into_iter().chain(others) {
        let names = match classify(path, has_ans) {
            FileRole::Input(names) => names,
            // `zoom-in.out` answers `zoom-in.in`, and is no input for `zoom-out.out`.
            _ if paired.contains(path) => continue,
            // Any other file is an input only if it has an answer, as `p.in.1` and `in/4.txt` may.
            FileRole::Answer | FileRole::Other => replace_markers(path).collect(),
        };
        let mut answers: Vec<_> = names.iter().filter_map(|name| find(name, path)).collect();
        answers.dedup_by_key(|(path, _)| *path);
        // An input with two answers is two cases, so that neither goes unchecked.
        for &(answer_path, answer) in answers {
            paired.extend([path, answer_path]);
            cases.push(Case::new(path.clone(), input.clone(), Answer::Stored(answer.clone())));
        }
    }
    // This takes a second pass, because `out/01` is named like an input but answers `in/01`.
    for &(path, file) in files.iter().filter(|(path, _)| !paired.contains(path)) {
        match classify(path, has_ans) {
            FileRole::Input(names) => {
                let name = names.iter().find(|name| folders.contains(&name.parent()));
                let target = tree.on_disk().zip(name).map(|(root, name)| root.join(name));
                cases.push(Case::new(path.clone(), file.clone(), Answer::Missing(target)));
            }
            _ if is_executable(path, file) => {}
            FileRole::Answer => set.add_fault(path, SetFaultKind::LoneAnswer),
            FileRole::Other => set.skip_file(path),
        }
    }
    cases
}

/// Whether a file that is in no case looks as if it was meant for one.
pub fn resembles_test_data(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    let is_marker = |word: &str| {
        word == "ans" || MARKERS.iter().any(|&(input, [answer, _])| word == input || word == answer)
    };
    // `in_2` has a marker, and `input_validator` has none.
    let mut words = name.split(|c: char| !c.is_alphabetic() && c != '_');
    name.ends_with(".zip") || words.any(|word| is_marker(word.trim_matches('_')))
}

fn classify(path: &Path, prefers_ans: bool) -> FileRole {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_number = !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_digit());
    let is_kattis = |dir: &Path| dir.ends_with("data/sample") || dir.ends_with("data/secret");
    let siblings = match extension.to_ascii_lowercase().as_str() {
        "in" if prefers_ans || path.ancestors().any(is_kattis) => {
            vec![path.with_extension("ans"), path.with_extension("out")]
        }
        "in" | "inp" => vec![path.with_extension("out"), path.with_extension("ans")],
        "" if is_number => vec![path.with_extension("a")],
        "txt" if stem.starts_with("input") => {
            vec![path.with_file_name(name.replacen("input", "output", 1))]
        }
        "out" | "ans" => return FileRole::Answer,
        "a" if is_number => return FileRole::Answer,
        "txt" if stem.starts_with("output") => return FileRole::Answer,
        _ => return FileRole::Other,
    };
    // The answer to an input in `in/` may be in `out/`, named as an answer or as the input.
    let mut answers = Vec::new();
    if let Some(folder) = path.parent()
        && let Some(out) = replace_markers(folder.file_name().unwrap_or_default().as_ref()).next()
    {
        let names = siblings.iter().filter_map(|path| path.file_name()).chain(path.file_name());
        answers.extend(names.map(|name| folder.with_file_name(&out).join(name)));
    }
    answers.extend(siblings);
    FileRole::Input(answers)
}

/// `path` with each marker of an input replaced by its answer's first, and then by its second.
fn replace_markers(path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = path.to_str().unwrap_or_default();
    let replace = |word: &[u8], choice: usize| -> Vec<u8> {
        let marker = MARKERS.iter().find(|(input, _)| word.eq_ignore_ascii_case(input.as_bytes()));
        let Some((_, answers)) = marker else { return word.to_vec() };
        // `Input` becomes `Output`, and `INPUT` becomes `OUTPUT`.
        let is_upper = |i: usize| word[i.min(1)].is_ascii_uppercase();
        let letters = answers[choice].bytes().enumerate();
        letters.map(|(i, c)| if is_upper(i) { c.to_ascii_uppercase() } else { c }).collect()
    };
    let words = name.as_bytes().chunk_by(|a, b| a.is_ascii_alphabetic() == b.is_ascii_alphabetic());
    (0..2).filter_map(move |choice| {
        let replaced = words.clone().flat_map(|word| replace(word, choice)).collect();
        String::from_utf8(replaced).ok().filter(|replaced| replaced != name).map(PathBuf::from)
    })
}

/// Whether it is a compiler's `a.out` in ELF or Mach-O format, left among the cases.
fn is_executable(path: &Path, file: &Location) -> bool {
    let has_magic =
        |bytes: Vec<u8>| matches!(bytes.first_chunk(), Some(b"\x7fELF" | b"\xcf\xfa\xed\xfe"));
    path.ends_with("a.out") && file.read().is_ok_and(has_magic)
}
