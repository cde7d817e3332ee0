use clap::CommandFactory;

use super::{Cli, terminal};
use crate::model::error::Result;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loopdb completions bash > ~/.local/share/bash-completion/completions/loopdb")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn execute(args: Args) -> Result<()> {
    // Into memory, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "loopdb", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))
}
