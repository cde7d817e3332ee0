//! `loopdb stats`, which prints figures over many runs.

use super::flags::FilterFlags;
use super::terminal;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::render::stats;

/// Show how many iterations tasks take, what each agent costs, and which gates fail most
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb stats --since 30d\n  loopdb stats --json | jq .budget")]
pub struct Args {
    #[command(flatten)]
    filter: FilterFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let figures = workspace.stats(&args.filter.filter(workspace)?)?;
    if args.json {
        terminal::print_json(&figures)
    } else {
        terminal::print(&stats::text(terminal::screen(), &figures))
    }
}
