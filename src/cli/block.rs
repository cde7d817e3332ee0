use super::context::Context;
use super::flags::WhichRun;
use super::terminal;
use crate::model::error::Result;
use crate::render::{Ticks, block, ledger};

/// Print a run's run_context.implement_loop value, as keel's ledger holds it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb block 42\n  keel ship .keel/project.yaml $(loopdb block 42 --keel-args)")]
pub struct Args {
    #[command(flatten)]
    which: WhichRun,
    /// Print instead the flags that make `keel ship` write the same block
    #[arg(long)]
    keel_args: bool,
    /// Accepted for symmetry: the output is JSON either way
    #[arg(long, hide = true, conflicts_with = "keel_args")]
    json: bool,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    context.with_run(&args.which, |store, _, run| {
        let ticks: Ticks = &|visit| store.each_tick(run, 1, visit);
        if args.keel_args {
            terminal::print(&block::keel_args(run, ticks, &crate::cli::terminal::warner())?)
        } else if run.is_imported() {
            let record = ledger::parse_record(&store.keel_record(run)?.unwrap_or_default())?;
            terminal::print_json(&record["run_context"]["implement_loop"])
        } else {
            terminal::print_json(&block::block(run, ticks))
        }
    })
}
