//! `loopdb export`, which prints runs in the layout of keel's ledger.

use super::{terminal, values};
use crate::engine::commands::queries::OpenRun;
use crate::engine::options::WhichRun;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::render::ledger;

/// Print runs as JSON for other tools, one line each
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb export 42\n  loopdb export > runs.jsonl\n\nkeel:\n  Each line is a record of keel's run ledger."
)]
pub struct Args {
    /// The issue [default: every run of every issue]
    issue: Option<String>,
    /// Print every run of the issue, not only the newest
    #[arg(long)]
    all: bool,
    /// Use the newest run with this label; with --all or no issue, every run with it
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// The pull request to name [default: the newest given in the run]
    #[arg(long, value_name = "N", value_parser = values::counting_number())]
    pull_request: Option<i64>,
    /// This changes nothing, since the output is JSON anyway
    #[arg(long, hide = true)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    terminal::stream(|out| {
        let mut write = |open: &OpenRun| {
            if open.run.is_imported() {
                ledger::write_imported(out, open.run, &open.keel_record()?, args.pull_request)
            } else {
                ledger::write_native(
                    out,
                    open.run,
                    &|visit| open.each_public_tick(visit),
                    &open.acceptances()?,
                    &open.open_from_earlier_ticks()?,
                    args.pull_request,
                )
            }
        };
        match args.issue {
            Some(issue) if !args.all => workspace.with_run(
                &WhichRun {
                    issue,
                    run_id: args.run_id,
                },
                write,
            ),
            issue => workspace.each_run(issue.as_deref(), args.run_id.as_deref(), &mut write),
        }
    })
}
