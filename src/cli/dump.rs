//! `loopdb dump`, which prints the store as an archive.

use super::terminal;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;

/// Print the history as an archive, for a backup that `import` can read
///
/// It has the gates' output and the patches that are still kept. Logs and other files are only listed, with their hashes.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb dump > backup.jsonl\n  loopdb dump 42 | loopdb --store ../other import -"
)]
pub struct Args {
    /// The issue [default: all]
    issue: Option<String>,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    terminal::stream(|out| workspace.dump(args.issue.as_deref(), out))
}
