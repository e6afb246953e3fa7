//! `vici completions` and `vici man`

use std::io;

use clap::Command;
use clap_mangen::Man;

use crate::files::destination::Sink;
use crate::status::{Failure, Result, Status};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  vici completions bash > ~/.local/share/bash-completion/completions/vici"
)]
pub struct CompletionsArgs {
    /// The shell that will read it
    shell: clap_complete::Shell,
}

/// Print the manual page, with every subcommand, in roff
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vici man | man -l -")]
pub struct ManArgs {}

pub fn completions(args: &CompletionsArgs, mut command: Command) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "vici", &mut script);
    Sink::print(None, &script).map(|()| Status::Done)
}

pub fn man(_: &ManArgs, command: Command) -> Result {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let man = Man::new(command.clone());
    let mut render = || {
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        page.extend(b".SH DESCRIPTION\n");
        describe(&command, &mut page)
    };
    render().map_err(Failure::new)?;
    Sink::print(None, &page).map(|()| Status::Done)
}

/// Adds a command's own page without its headings, and then a section for each subcommand.
fn describe(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let man = Man::new(command.clone());
    let mut body = Vec::new();
    man.render_description_section(&mut body)?;
    man.render_options_section(&mut body)?;
    for line in String::from_utf8_lossy(&body).lines() {
        page.extend(if line.starts_with(".SH") { ".PP" } else { line }.bytes().chain([b'\n']));
    }
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples = examples.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
    page.extend(format!(".PP\n.nf\n{examples}\n.fi\n").bytes());
    for subcommand in command.get_subcommands() {
        let name = subcommand.get_bin_name().unwrap_or(subcommand.get_name());
        page.extend(format!(".SH \"{}\"\n", name.to_uppercase()).bytes());
        let usage = subcommand.clone().render_usage().to_string().replace('-', "\\-");
        page.extend(format!(".nf\n{usage}\n.fi\n").bytes());
        describe(subcommand, page)?;
    }
    Ok(())
}
