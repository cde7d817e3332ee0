use super::flags::IssueArgument;
use super::{terminal, values};
use crate::engine::options::WhichRun;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;

const TICKS_IN_A_TABLE: i64 = 200;

/// Show an issue's runs as a timeline: commits, verdicts, decisions and signals
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb history 42\n  loopdb history 42 --json | jq '.runs[].ticks[].signals'"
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
        TICKS_IN_A_TABLE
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
