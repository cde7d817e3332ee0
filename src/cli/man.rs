//! `loopdb man`, which makes man pages from the help.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Command;
use clap_mangen::Man;

use super::terminal;
use crate::model::error::{Error, Result};

/// Write the man pages into a folder, or print the main one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb man ~/.local/share/man/man1\n  loopdb man | man -l -")]
pub struct Args {
    /// The folder for loopdb.1 and a page for each command; it is made if need be
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn execute(args: Args, command: Command) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let Some(folder) = args.folder else {
        return terminal::stream(|out| write_page(out, &command).map_err(Error::output));
    };
    write_pages(&folder, &command).map_err(|cause| {
        Error::input(format!("cannot write to {}: {cause}", folder.display()))
            .hint("name another folder")
    })
}

fn write_pages(folder: &Path, main: &Command) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for command in main.get_subcommands().chain([main]) {
        let mut page = Vec::new();
        write_page(&mut page, command)?;
        std::fs::write(folder.join(Man::new(command.clone()).get_filename()), page)?;
    }
    Ok(())
}

/// Writes one page. The generator's own synopsis leaves out the flags' values, and it would run the examples together.
fn write_page(out: &mut dyn Write, command: &Command) -> io::Result<()> {
    let man = Man::new(command.clone()).source(concat!("loopdb ", env!("CARGO_PKG_VERSION")));
    man.render_title(out)?;
    man.render_name_section(out)?;
    write_verbatim(
        out,
        "SYNOPSIS",
        command
            .clone()
            .render_usage()
            .to_string()
            .trim_start_matches("Usage: "),
    )?;
    man.render_description_section(out)?;
    man.render_options_section(out)?;
    if command.has_subcommands() {
        man.render_subcommands_section(out)?;
    }
    let Some(after) = command.get_after_help().map(ToString::to_string) else {
        return Ok(());
    };
    let (examples, exit_codes) = after.split_once("\n\nExit codes: ").unwrap_or((&after, ""));
    write_verbatim(
        out,
        "EXAMPLES",
        examples
            .split_once('\n')
            .map_or(examples, |(_heading, rest)| rest),
    )?;
    if exit_codes.is_empty() {
        Ok(())
    } else {
        writeln!(out, ".SH EXIT STATUS\n{exit_codes}")
    }
}

/// Writes a section that can be pasted into a shell: roff neither refills it nor curls its quotes.
fn write_verbatim(out: &mut dyn Write, heading: &str, text: &str) -> io::Result<()> {
    writeln!(out, ".SH {heading}\n.nf")?;
    for line in text.lines() {
        let line = line.strip_prefix("  ").unwrap_or(line).replace('\\', r"\e");
        writeln!(
            out,
            r"\&{}",
            line.replace('-', r"\-")
                .replace('\'', r"\(aq")
                .replace('`', r"\(ga")
                .replace('~', r"\(ti")
        )?;
    }
    writeln!(out, ".fi")
}
