//! `vici completions` and `vici man`

use std::io::{self, Write};

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::files::destination::Sink;
use crate::status::{Failure, Result, Status};

pub const COMPLETIONS_EXAMPLE: &str =
    "Example:\n  vici completions bash > ~/.local/share/bash-completion/completions/vici";

pub fn completions(shell: Shell, mut command: Command) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "vici", &mut script);
    Sink::print(None, &script).map(|()| Status::Done)
}

pub fn man(command: Command) -> Result {
    let page = render(command.disable_help_subcommand(true)).map_err(Failure::new)?;
    Sink::print(None, &page).map(|()| Status::Done)
}

fn render(mut command: Command) -> io::Result<Vec<u8>> {
    command.build();
    let mut page = Vec::new();
    let man = Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    writeln!(page, ".SH DESCRIPTION")?;
    describe(&command, &mut page)?;
    Ok(page)
}

/// Adds a command's own page without its headings, and then a section for each subcommand.
fn describe(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let man = Man::new(command.clone());
    let mut body = Vec::new();
    man.render_description_section(&mut body)?;
    man.render_options_section(&mut body)?;
    for line in String::from_utf8_lossy(&body).lines() {
        writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
    }
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples = examples.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
    writeln!(page, ".PP\n.nf\n{examples}\n.fi")?;
    for subcommand in command.get_subcommands() {
        let name = subcommand.get_bin_name().unwrap_or(subcommand.get_name());
        let usage = subcommand.clone().render_usage().to_string().replace('-', "\\-");
        writeln!(page, ".SH \"{}\"\n.nf\n{usage}\n.fi", name.to_uppercase())?;
        describe(subcommand, page)?;
    }
    Ok(())
}
