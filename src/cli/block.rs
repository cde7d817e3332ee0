//! `loopdb block`, which gives keel its part of a ledger record.

use super::flags::WhichRunFlags;
use super::terminal;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::render::{Ticks, block, ledger};

/// Print a run's run_context.implement_loop value, as keel's ledger holds it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb block 42\n  keel ship .keel/project.yaml $(loopdb block 42 --keel-args)"
)]
pub struct Args {
    #[command(flatten)]
    which: WhichRunFlags,
    /// Print instead the flags that make `keel ship` write the same block
    #[arg(long)]
    keel_args: bool,
    /// This changes nothing, since the output is JSON anyway
    #[arg(long, hide = true, conflicts_with = "keel_args")]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    workspace.with_run(&args.which.resolve(workspace)?, |open| {
        let ticks: Ticks = &|visit| open.each_tick(visit);
        if args.keel_args {
            terminal::print(&block::keel_args(open.run, ticks, &terminal::warn)?)
        } else if open.run.is_imported() {
            terminal::print_json(
                &ledger::parse_record(&open.keel_record()?)?["run_context"]["implement_loop"],
            )
        } else {
            terminal::print_json(&block::block(open.run, ticks))
        }
    })
}
