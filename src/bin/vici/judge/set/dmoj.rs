//! The cases that a DMOJ `init.yml` lists.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::tree::{Tree, resolve};
use super::yaml::Node;
use super::{Answer, Case, Cause, LineEnds, Set, archive, names, patterns, read_text, wishes};
use crate::judge::{Error, Result};

pub const CONFIG: &str = "init.yml";

/// What a case inherits from the maps around it.
#[derive(Clone, Copy, Default)]
struct Keys<'a> {
    input: Option<&'a str>,
    answer: Option<&'a str>,
    binary_data: Option<&'a str>,
}

struct Listed {
    input: PathBuf,
    answer: Option<PathBuf>,
    line_ends: LineEnds,
}

/// Adds the cases of every `init.yml` to `set`, and removes the files it speaks for from `tree`.
pub fn take_listed(tree: &mut Tree, set: &mut Set) -> Result<()> {
    let folders: HashSet<_> = tree.named(CONFIG).map(|(folder, _)| folder.to_owned()).collect();
    let mut problems = BTreeMap::<_, Tree>::new();
    for (path, file) in std::mem::take(&mut tree.files) {
        // An inner folder takes its files before the one around it does.
        match path.ancestors().find_map(|folder| folders.get(folder)) {
            Some(folder) => {
                let inside = path.strip_prefix(folder).unwrap_or(&path).to_owned();
                problems.entry(folder).or_default().files.insert(inside, file)
            }
            None => tree.files.insert(path, file),
        };
    }
    problems.into_iter().try_for_each(|(folder, mut beside)| {
        beside.folder = tree.folder.as_ref().map(|root| root.join(folder));
        add_problem(&beside, folder, set)
    })
}

fn add_problem(beside: &Tree, prefix: &Path, set: &mut Set) -> Result<()> {
    let Some(file) = beside.files.get(Path::new(CONFIG)) else { return Ok(()) };
    let refuse = |cause: String| Error::at(file.path(), cause);
    let config = Node::parse(&String::from_utf8_lossy(&read_text(file)?)).map_err(refuse)?;
    if let Some((key, _)) = config.entries().find(|(key, _)| key.ends_with('+')) {
        return Err(refuse(format!("the key \"{key}\" holds Python, which vici does not run")));
    }
    set.wishes.extend(wishes::of_dmoj(&config));
    let zip = config.text("archive").map(|name| {
        let zip = resolve(name.as_ref()).and_then(|name| beside.files.get_key_value(&name));
        zip.ok_or_else(|| refuse(format!("the archive {name} is not beside it")))
    });
    let zip = zip.transpose()?;
    let archive = zip.map(|(_, zip)| archive::open(zip)).transpose()?;

    let (keys, data) = (Keys::default().within(&config), archive.as_ref().unwrap_or(beside));
    let (mut listed, mut named) =
        (Vec::new(), HashSet::<_>::from_iter(zip.map(|(name, _)| name.clone())));
    if let Some(cases) = config.get("pretest_test_cases") {
        list(cases, keys, &mut listed).map_err(refuse)?;
    }
    match config.get("test_cases") {
        Some(formats) if patterns::KEYS.iter().any(|(key, _)| formats.text(key).is_some()) => {
            for [input, answer] in patterns::pair(formats, data).map_err(refuse)? {
                match (input, answer) {
                    (Some(input), answer) => {
                        listed.push(Listed { input, answer, line_ends: keys.line_ends() })
                    }
                    (None, answer) => named.extend(
                        answer.inspect(|lone| set.flaw(&prefix.join(lone), Cause::LoneAnswer)),
                    ),
                }
            }
        }
        // DMOJ then goes by the files' names too.
        None | Some(Node::Map(_)) => {
            let first = set.cases.len();
            names::pair(data, prefix, set);
            set.cases[first..].iter_mut().for_each(|case| case.line_ends = keys.line_ends());
        }
        Some(cases) => list(cases, keys, &mut listed).map_err(refuse)?,
    }
    if !listed.is_empty() {
        let names = listed.iter().flat_map(|case| case.answer.iter().chain([&case.input]));
        named.extend(names.filter_map(|name| resolve(name)));
        let files = [beside].into_iter().chain(&archive).flat_map(|tree| tree.files.keys());
        files.filter(|&path| !named.contains(path)).for_each(|path| set.pass_over(prefix, path));
    }
    for case in listed {
        match case.find(beside, archive.as_ref(), prefix) {
            Ok(case) => set.cases.push(case),
            Err((name, cause)) => set.flaw(&prefix.join(name), cause),
        }
    }
    Ok(())
}

fn list(cases: &Node, around: Keys<'_>, listed: &mut Vec<Listed>) -> Result<(), String> {
    let Node::List(cases) = cases else {
        return Err("expected a list of cases under test_cases or batched".into());
    };
    for case in cases {
        let keys = around.within(case);
        match (case.get("batched"), keys.input) {
            (Some(batch), _) => list(batch, keys, listed)?,
            (None, Some(input)) => listed.push(Listed {
                input: input.into(),
                answer: keys.answer.map(PathBuf::from),
                line_ends: keys.line_ends(),
            }),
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

impl<'a> Keys<'a> {
    fn within(self, node: &'a Node) -> Self {
        Self {
            input: node.text("in").or(self.input),
            answer: node.text("out").or(self.answer),
            binary_data: node.text("binary_data").or(self.binary_data),
        }
    }

    fn line_ends(self) -> LineEnds {
        match self.binary_data.map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "on") => LineEnds::Kept,
            _ => LineEnds::CrlfToLf,
        }
    }
}

impl Listed {
    /// The case, or the name that keeps it from being one.
    fn find(
        self,
        beside: &Tree,
        archive: Option<&Tree>,
        prefix: &Path,
    ) -> Result<Case, (PathBuf, Cause)> {
        let inside = |name: PathBuf| resolve(&name).ok_or((name, Cause::ListedOutside));
        let (name, answer) = (inside(self.input)?, self.answer.map(inside).transpose()?);
        // As in DMOJ, a file beside the configuration hides one in the archive.
        let file =
            |name: &Path| beside.files.get(name).or_else(|| archive?.files.get(name)).cloned();
        let Some(input) = file(&name) else { return Err((name, Cause::ListedInVain)) };
        let answer = answer.as_deref().and_then(file).map(Answer::Stored).unwrap_or_else(|| {
            let folder = beside.folder.as_ref().filter(|_| archive.is_none());
            Answer::Missing(folder.zip(answer).map(|(folder, name)| folder.join(name)))
        });
        Ok(Case { path: prefix.join(name), input, answer, line_ends: self.line_ends })
    }
}
