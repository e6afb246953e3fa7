//! Expands the variables in a language's commands and drivers, such as `{source}`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::judge::pattern;
use crate::judge::run::{CommandLine, WorkDir};

/// A variable has any number of values. A word that holds it is repeated for each of them.
#[derive(Default)]
pub struct Variables(HashMap<&'static str, Vec<OsString>>);

impl Variables {
    pub fn set(&mut self, name: &'static str, values: impl IntoIterator<Item: Into<OsString>>) {
        self.0.insert(name, values.into_iter().map(Into::into).collect());
    }

    /// `None` if no word is left.
    pub fn command_line(&self, words: &[String], work_dir: WorkDir) -> Option<CommandLine> {
        let mut words = words.iter().flat_map(|word| self.expand(word));
        Some(CommandLine {
            program: words.next()?,
            args: words.collect(),
            work_dir,
            ..CommandLine::default()
        })
    }

    /// Braces around any other name stay, since they are common in code.
    pub fn expand(&self, template: &str) -> Vec<OsString> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\w+\}"));
        let mut texts = vec![OsString::new()];
        let mut done = 0;
        for found in VARIABLE.find_iter(template) {
            let Some(values) = self.0.get(found.as_str().trim_matches(['{', '}'])) else {
                continue;
            };
            let literal = template[done..found.start()].as_ref();
            for text in std::mem::take(&mut texts) {
                texts.extend(
                    values.iter().map(|value| OsString::from_iter([&*text, literal, value])),
                );
            }
            done = found.end();
        }
        texts.iter_mut().for_each(|text| text.push(&template[done..]));
        texts
    }
}
