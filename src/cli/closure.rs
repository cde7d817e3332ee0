use super::context::Context;
use super::flags::{self, WhichRun};
use super::terminal;
use crate::model::error::Result;
use crate::render::closure;

/// Print the Markdown comment that closes an issue
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loopdb closure 42 --pull-request 7 | gh issue comment 42 --body-file -")]
pub struct Args {
    #[command(flatten)]
    which: WhichRun,
    /// The pull request to name [default: the newest given in the run]
    #[arg(long, value_name = "N", value_parser = flags::counting_number())]
    pull_request: Option<i64>,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let comment = context.with_run(&args.which, |store, issue, run| {
        let mut earlier = store.runs_before(issue, run, usize::MAX, |_| true)?;
        earlier.reverse();
        closure::closure(run, &|visit| store.each_tick(run, 1, visit), &earlier, args.pull_request)
    })?;
    terminal::print(&comment)
}
