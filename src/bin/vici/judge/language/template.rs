//! The names in braces, in a language's commands and drivers.

use std::ffi::OsString;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::judge::pattern;
use crate::judge::run::{Invocation, WorkDir};

/// What each name stands for. A word that holds a name is repeated for each of its values.
#[derive(Clone, Default)]
pub struct Values(Vec<(&'static str, Vec<OsString>)>);

impl Values {
    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.set_all(name, [value]);
    }

    pub fn set_all(&mut self, name: &'static str, values: impl IntoIterator<Item: Into<OsString>>) {
        self.0.retain(|(known, _)| *known != name);
        self.0.push((name, values.into_iter().map(Into::into).collect()));
    }

    /// `None` if no word is left.
    pub fn call(&self, words: &[String], work_dir: WorkDir) -> Option<Invocation> {
        let mut words = words.iter().flat_map(|word| self.expand(word));
        Some(Invocation {
            program: words.next()?,
            args: words.collect(),
            env: Vec::new(),
            work_dir,
        })
    }

    /// Braces around any other name stay, for they are common in code.
    pub fn expand(&self, template: &str) -> Vec<OsString> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\w+\}"));
        let mut texts = vec![OsString::new()];
        let mut done = 0;
        for found in NAME.find_iter(template) {
            let name = found.as_str().trim_matches(['{', '}']);
            let Some((_, values)) = self.0.iter().find(|(known, _)| *known == name) else {
                continue;
            };
            let before = &template[done..found.start()];
            let with_each = |text: OsString| {
                values
                    .iter()
                    .map(move |value| OsString::from_iter([&*text, before.as_ref(), value]))
            };
            texts = texts.into_iter().flat_map(with_each).collect();
            done = found.end();
        }
        texts.iter_mut().for_each(|text| text.push(&template[done..]));
        texts
    }
}
