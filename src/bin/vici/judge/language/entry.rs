//! Which of a submission's sources starts its program.

use std::collections::HashSet;

use vici::escape;

use super::Style;
use super::file::SourceFile;
use crate::judge::Obstacle;

/// Its index among `files`. `problem` is the one that a function may answer, and `style` is the
/// user's choice.
pub fn find(
    files: &[SourceFile<'_>],
    problem: Option<&str>,
    style: Option<Style>,
) -> Result<usize, Obstacle> {
    let is_function = |file: &SourceFile<'_>| file.has_function_for(problem);
    let importers: Vec<_> = files.iter().filter(|file| !file.is_test()).collect();
    let is_imported = |file: &SourceFile<'_>| importers.iter().any(|other| other.imports(file));
    // A script that another imports is a module, unless it is written to be started too.
    let is_module = |file: &SourceFile<'_>| match &file.language.main {
        Some(_) => !file.has_main(),
        None => !file.has_main_guard() && is_imported(file),
    };
    let (modules, programs): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_module(file));
    let with_reading_module = languages(modules.iter().copied().filter(|file| file.reads_input()));
    let with_named_main = languages(programs.iter().copied().filter(|file| file.is_named_main()));
    let may_read = |file: &SourceFile<'_>| {
        let uses_modules = file.language.main.is_some() || modules.iter().any(|m| file.imports(m));
        file.reads_input()
            || (uses_modules && with_reading_module.contains(&*file.language.name))
            || (file.is_named_main() && files.iter().any(|f| file.imports(f) && f.reads_input()))
    };

    let mut left: Vec<(usize, &SourceFile<'_>)> = files.iter().enumerate().collect();
    left.retain(|(_, file)| files.len() == 1 || file.has_main() || is_function(file));
    // Each step is skipped if it would leave nothing.
    let mut prefer = |is_preferred: &dyn Fn(&SourceFile<'_>) -> bool| {
        if left.iter().any(|(_, file)| is_preferred(file)) {
            left.retain(|(_, file)| is_preferred(file));
        }
    };
    prefer(&|file| style == Some(Style::Function) && is_function(file));
    prefer(&|file| !file.is_test());
    prefer(&|file| !is_module(file) && may_read(file));
    prefer(&|file| style.is_none() && is_function(file));
    prefer(&|file| !is_module(file));
    prefer(&|file| file.is_named_main() || !with_named_main.contains(&*file.language.name));
    prefer(&|file| !is_imported(file));
    prefer(&|file| !file.is_idle() || files.iter().any(|other| file.imports(other)));
    let cause = match left[..] {
        [(index, _)] => return Ok(index),
        [] if files.is_empty() => "nothing to build: no file is in a known language".into(),
        [] => "nothing to build: no source has a main function".into(),
        [(_, first), (_, second), ..] => format!(
            "{} programs and no way to choose, such as {} and {}",
            left.len(),
            escape::path(&first.path),
            escape::path(&second.path)
        ),
    };
    Err(Obstacle::Unsupported(cause))
}

fn languages<'a>(files: impl Iterator<Item = &'a SourceFile<'a>>) -> HashSet<&'a str> {
    files.map(|file| file.language.name.as_str()).collect()
}
