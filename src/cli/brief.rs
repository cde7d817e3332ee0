//! `loopdb brief`, which prints the agent's next prompt.

use std::path::PathBuf;

use super::flags::WhichRunFlags;
use super::terminal;
use crate::engine::commands::brief::next_brief;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;

/// Print the agent's next prompt again: the task, and what the gates last printed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loopdb brief 42 --brief task.md | claude -p")]
pub struct Args {
    #[command(flatten)]
    which: WhichRunFlags,
    /// The file that describes the task
    #[arg(long, value_name = "TASK")]
    brief: PathBuf,
    /// Write the prompt to FILE as well
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    terminal::print(&next_brief(
        workspace,
        &args.which.resolve(workspace)?,
        &args.brief,
        args.out.as_deref(),
    )?)
}
