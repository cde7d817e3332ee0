//! `loopdb history`, which shows an issue's runs as a timeline.

use super::flags::IssueArgument;
use super::{terminal, values};
use crate::engine::options::WhichRun;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;

const DEFAULT_LIMIT_OF_TEXT: i64 = 200;

/// Show what happened on an issue: each iteration, with its gates and its verdict
///
/// Each entry is called a tick, and has a number. `loopdb show --tick N` gives one of them in full.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb history 42\n  loopdb history 42 --json | jq '.runs[].ticks[].gates'"
)]
pub struct Args {
    #[command(flatten)]
    issue: IssueArgument,
    /// Show only the runs with this label
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// Show the newest N ticks [default: 200, or all with --json]
    #[arg(long, value_name = "N", value_parser = values::counting_number())]
    limit: Option<i64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let which = WhichRun {
        issue: args.issue.resolve(workspace)?,
        run_id: args.run_id,
    };
    let limit = args.limit.unwrap_or(if args.json {
        i64::MAX
    } else {
        DEFAULT_LIMIT_OF_TEXT
    });
    if args.json {
        return workspace.with_history(&which, limit, |history| {
            terminal::print_json(&history.json())
        });
    }
    // The text is made first, so that a pager holds no snapshot of the store open.
    terminal::print(
        &workspace.with_history(&which, limit, |history| history.text(terminal::screen()))?,
    )
}
