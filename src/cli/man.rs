use std::path::PathBuf;

use clap::CommandFactory;

use super::{Cli, terminal};
use crate::model::error::{Error, Result};

/// Write the man pages into a folder, or print the main one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb man ~/.local/share/man/man1\n  loopdb man | man -l -")]
pub struct Args {
    /// The folder for loopdb.1 and a page for each command; it is made if need be
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn execute(args: Args) -> Result<()> {
    let command = Cli::command().disable_help_subcommand(true);
    let Some(folder) = args.folder else {
        return terminal::stream(|out| clap_mangen::Man::new(command).render(out).map_err(Error::output));
    };
    let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(command, &folder));
    written.map_err(|cause| {
        Error::input(format!("cannot write to {}: {cause}", folder.display())).hint("name another folder")
    })
}
