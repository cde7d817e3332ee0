//! `loopdb why`, which finds the run behind a commit or a line.

use super::terminal;
use crate::engine::commands::why;
use crate::engine::workspace::Workspace;
use crate::model::error::{Result, exit};
use crate::render;

/// Find the run that wrote a commit or a line, even after a squash or a rebase
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb why HEAD\n  loopdb why src/parser.rs:120\n\nThe exit code is 1 if no run matches."
)]
pub struct Args {
    /// A commit, or a file and the number of one of its lines
    #[arg(value_name = "REV|FILE:LINE")]
    subject: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<u8> {
    let found = why::why(workspace, &args.subject)?;
    terminal::keep_exit_code(if args.json {
        terminal::print_json(&render::why::json(&found))
    } else {
        terminal::print(&render::why::text(terminal::screen(), &found))
    });
    Ok(if found.matches.is_empty() {
        exit::NO
    } else {
        exit::OK
    })
}
