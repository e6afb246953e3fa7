//! The cases that a DMOJ `init.yml` lists.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::tree::{Tree, normalise};
use super::yaml::Node;
use super::{Answer, Case, Cause, Set, names, read_text};
use crate::judge::{Error, Result};

pub const CONFIG: &str = "init.yml";

/// The names of a case's input and answer. A case inherits them from the maps around it.
type Names<'a> = [Option<&'a str>; 2];

/// Adds the cases of every `init.yml` to `set`, and removes the files it speaks for from `tree`.
pub fn take_listed(tree: &mut Tree, set: &mut Set) -> Result<()> {
    let mut folders: Vec<PathBuf> = tree
        .files
        .keys()
        .filter(|path| path.ends_with(CONFIG))
        .filter_map(|path| Some(path.parent()?.to_owned()))
        .collect();
    // An inner folder takes its files before the one around it does.
    folders.sort_by(|a, b| b.cmp(a));
    for folder in folders {
        let files = tree.files.extract_if(|path, _| path.starts_with(&folder));
        let files = files
            .filter_map(|(path, file)| Some((path.strip_prefix(&folder).ok()?.to_owned(), file)))
            .collect();
        add_problem(
            &Tree { files, folder: tree.folder.as_ref().map(|root| root.join(&folder)) },
            &folder,
            set,
        )?;
    }
    Ok(())
}

fn add_problem(beside: &Tree, prefix: &Path, set: &mut Set) -> Result<()> {
    let Some(file) = beside.files.get(Path::new(CONFIG)) else { return Ok(()) };
    let refuse = |cause: String| Error::at(file.path(), cause);
    let config = Node::parse(&String::from_utf8_lossy(&read_text(file)?)).map_err(refuse)?;
    if let Some(key) = config.find_key(&|key| key.ends_with('+')) {
        return Err(refuse(format!("the key \"{key}\" holds Python, which vici does not run")));
    }
    let archive =
        config.text("archive").map(|name| match beside.files.get(&normalise(name.as_ref())) {
            Some(zip) => Tree::of_zip(zip),
            None => Err(refuse(format!("the archive {name} is not beside it"))),
        });
    let archive = archive.transpose()?;

    let mut listed = Vec::new();
    for cases in ["pretest_test_cases", "test_cases"].into_iter().filter_map(|key| config.get(key))
    {
        list(cases, inherit(&config, [None; 2]), &mut listed).map_err(refuse)?;
    }
    if config.get("test_cases").is_none() {
        // DMOJ then goes by the files' names too.
        names::pair(archive.as_ref().unwrap_or(beside), prefix, set);
    }
    if !listed.is_empty() {
        let named = listed
            .iter()
            .flat_map(|(input, answer)| [Some(input), answer.as_ref()])
            .flatten()
            .cloned();
        let named: HashSet<_> =
            named.chain(config.text("archive").map(|name| normalise(name.as_ref()))).collect();
        let files =
            beside.files.keys().chain(archive.iter().flat_map(|archive| archive.files.keys()));
        files.filter(|&path| !named.contains(path)).for_each(|path| set.pass_over(prefix, path));
    }
    // As in DMOJ, a file beside the configuration hides one in the archive.
    let find = |name: &Path| beside.files.get(name).or_else(|| archive.as_ref()?.files.get(name));
    for (input, answer) in listed {
        let path = prefix.join(&input);
        let Some(input) = find(&input).cloned() else {
            set.flaw(&path, Cause::ListedInVain);
            continue;
        };
        let answer = match answer.as_deref().and_then(find) {
            Some(file) => Answer::Stored(file.clone()),
            None => Answer::Missing(
                beside
                    .folder
                    .as_ref()
                    .zip(answer)
                    .filter(|_| archive.is_none())
                    .map(|(folder, name)| folder.join(name)),
            ),
        };
        set.cases.push(Case { path, input, answer });
    }
    Ok(())
}

fn list(
    cases: &Node,
    around: Names<'_>,
    listed: &mut Vec<(PathBuf, Option<PathBuf>)>,
) -> std::result::Result<(), String> {
    let Node::List(cases) = cases else {
        return Err("expected a list of cases under test_cases or batched".into());
    };
    for case in cases {
        match (case.get("batched"), inherit(case, around)) {
            (Some(batch), names) => list(batch, names, listed)?,
            (None, [Some(input), answer]) => listed
                .push((normalise(input.as_ref()), answer.map(|name| normalise(name.as_ref())))),
            (None, [None, _]) => {
                return Err(format!(
                    "case {} has no \"in\" file, and vici runs no generator",
                    listed.len() + 1
                ));
            }
        }
    }
    Ok(())
}

fn inherit<'a>(node: &'a Node, [input, answer]: Names<'a>) -> Names<'a> {
    [node.text("in").or(input), node.text("out").or(answer)]
}
