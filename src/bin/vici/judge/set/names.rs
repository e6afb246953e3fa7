//! Pairs inputs with answers by their names.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::tree::Tree;
use super::{Answer, Case, Cause, Location, Set};

/// The words that mark an input, each with the usual word for its answer and the other one.
const TWINS: [(&str, [&str; 2]); 4] = [
    ("in", ["out", "ans"]),
    ("inp", ["out", "ans"]),
    ("input", ["output", "answer"]),
    ("inputs", ["outputs", "answers"]),
];

/// How the answer to `X.in` is named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Out,
    Ans,
}

enum Role {
    /// With the names that its answer may have, the usual one first.
    Input(Vec<PathBuf>),
    Answer,
    Other,
}

/// Adds the cases of `tree` to `set`, with their names under `prefix`.
pub fn pair(tree: &Tree, prefix: &Path, set: &mut Set) {
    // A missing answer is named and placed as the other answers of the set are.
    let has_ans = tree.files.keys().any(|path| path.extension().is_some_and(|end| end == "ans"));
    let folders: HashSet<_> = tree.files.keys().filter_map(|path| path.parent()).collect();
    let any_case = AnyCase::new(tree);
    let (mut inputs, mut answers, mut unanswered) = (HashSet::new(), HashSet::new(), Vec::new());
    for (path, input) in &tree.files {
        let case = |answer| Case::new(prefix.join(path), input.clone(), answer);
        let usual = if has_ans || is_kattis(path) { Ending::Ans } else { Ending::Out };
        let (names, is_input) = match role(path, usual) {
            Role::Input(names) => (names, true),
            Role::Answer | Role::Other => (twins(path).collect(), false),
        };
        let mut found: Vec<_> = names.iter().filter_map(|name| any_case.find(name, path)).collect();
        found.dedup();
        // Any other name is an input only if its twin is there, as for `p.in.1` and `in/4.txt`.
        if found.is_empty() && !is_input {
            continue;
        }
        inputs.insert(path);
        if found.is_empty() {
            let place = names
                .iter()
                .find(|name| name.parent().is_some_and(|folder| folders.contains(folder)));
            let place = tree.on_disk().zip(place).map(|(root, name)| root.join(name));
            unanswered.push((path, case(Answer::Missing(place))));
        }
        // An input with two answers is two cases, so that neither goes unchecked.
        for name in found {
            answers.insert(name);
            set.cases.push(case(Answer::Stored(tree.files[name].clone())));
        }
    }
    // `out/01` is named like an input, but it is the answer to `in/01`.
    set.cases.extend(
        unanswered.into_iter().filter(|(path, _)| !answers.contains(path)).map(|(_, case)| case),
    );
    for (path, file) in
        tree.files.iter().filter(|&(path, _)| !inputs.contains(path) && !answers.contains(path))
    {
        match role(path, Ending::Out) {
            _ if is_program(path, file) => {}
            Role::Answer => set.flaw(&prefix.join(path), Cause::LoneAnswer),
            _ => set.pass_over(prefix, path),
        }
    }
}

/// Whether a file that is in no case looks as if it was meant for one.
pub fn resembles_test_data(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    let is_mark = |word: &str| {
        word == "ans" || TWINS.iter().any(|(input, [answer, _])| [input, answer].contains(&&word))
    };
    // `in_2` is marked, and `input_validator` is not.
    let mut words = name.split(|c: char| !c.is_alphabetic() && c != '_');
    name.ends_with(".zip") || words.any(|word| is_mark(word.trim_matches('_')))
}

fn role(path: &Path, usual: Ending) -> Role {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_number = !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_digit());
    let beside = match extension.to_ascii_lowercase().as_str() {
        "in" if usual == Ending::Ans => {
            vec![path.with_extension("ans"), path.with_extension("out")]
        }
        "in" | "inp" => vec![path.with_extension("out"), path.with_extension("ans")],
        "" if is_number => vec![path.with_extension("a")],
        "txt" if stem.starts_with("input") => {
            vec![path.with_file_name(name.replacen("input", "output", 1))]
        }
        "out" | "ans" => return Role::Answer,
        "a" if is_number => return Role::Answer,
        "txt" if stem.starts_with("output") => return Role::Answer,
        _ => return Role::Other,
    };
    // The answer to an input in `in/` may be in `out/`, under either name.
    let twin_folder = path.parent().and_then(|folder| {
        Some(folder.with_file_name(twins(folder.file_name()?.as_ref()).next()?))
    });
    let names = beside.iter().map(PathBuf::as_path).chain([path]).filter_map(Path::file_name);
    let apart = names.filter_map(|name| Some(twin_folder.as_ref()?.join(name)));
    Role::Input(apart.chain(beside.iter().cloned()).collect())
}

/// `path` with each word that marks an input turned into the usual twin, and then into the other.
fn twins(path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = path.to_str().unwrap_or_default();
    let turn = |word: &[u8], which: usize| -> Vec<u8> {
        let marked = TWINS.iter().find(|(input, _)| word.eq_ignore_ascii_case(input.as_bytes()));
        let Some((_, answers)) = marked else { return word.to_vec() };
        // Keeps `Input` and `INPUT` apart.
        let is_upper = |at: usize| word[at.min(1)].is_ascii_uppercase();
        let letters = answers[which].bytes().enumerate();
        letters.map(|(at, c)| if is_upper(at) { c.to_ascii_uppercase() } else { c }).collect()
    };
    (0..2).filter_map(move |which| {
        let words =
            name.as_bytes().chunk_by(|a, b| a.is_ascii_alphabetic() == b.is_ascii_alphabetic());
        let turned = String::from_utf8(words.flat_map(|word| turn(word, which)).collect());
        turned.ok().filter(|turned| turned != name).map(PathBuf::from)
    })
}

/// A tree's paths, by their lower case. Sets from Windows mix `1.in` with `1.OUT`.
struct AnyCase<'a>(HashMap<OsString, Vec<&'a PathBuf>>);

impl<'a> AnyCase<'a> {
    fn new(tree: &'a Tree) -> Self {
        let mut paths = HashMap::<_, Vec<_>>::new();
        for path in tree.files.keys() {
            paths.entry(path.as_os_str().to_ascii_lowercase()).or_default().push(path);
        }
        Self(paths)
    }

    /// The file `answer`, or one so named but for case, unless case is what tells `input` apart.
    fn find(&self, answer: &Path, input: &Path) -> Option<&'a PathBuf> {
        let alike = |path: &Path| self.0.get(&path.as_os_str().to_ascii_lowercase());
        let answers = alike(answer)?;
        let exact = answers.iter().find(|&&path| path == answer);
        exact
            .or(answers.first().filter(|_| alike(input).is_some_and(|inputs| inputs.len() == 1)))
            .copied()
    }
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
