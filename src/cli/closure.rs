//! `loopdb closure`, which prints the comment that closes an issue.

use super::flags::WhichRunFlags;
use super::{terminal, values};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::render::closure::{self, RestOfTheIssue};

/// Print a Markdown summary of an issue's work, to post when you close it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loopdb closure 42 --pull-request 7 | gh issue comment 42 --body-file -"
)]
pub struct Args {
    #[command(flatten)]
    which: WhichRunFlags,
    /// The pull request to name [default: the newest given in the run]
    #[arg(long, value_name = "N", value_parser = values::counting_number())]
    pull_request: Option<i64>,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let comment = workspace.with_run(&args.which.resolve(workspace)?, |open| {
        closure::closure(
            open.run,
            open.is_audited_branch()?,
            &|visit| open.each_public_tick(visit),
            open.start()?.as_ref(),
            &RestOfTheIssue {
                runs: &|visit| open.each_earlier_run(visit),
                open: open.open_from_earlier_ticks()?,
                ends_on_a_turn: open.is_hook_turn()?,
                acceptances: open.acceptances()?,
            },
            args.pull_request,
        )
    })?;
    terminal::print(&comment)
}
