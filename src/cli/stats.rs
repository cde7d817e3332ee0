use super::context::Context;
use super::filter::FilterFlags;
use super::terminal;
use crate::model::error::Result;
use crate::model::queries::stats::Tally;
use crate::render::stats;

/// Show what budget and which agent are worth paying for, and which gates block or flake
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb stats --since 30d\n  loopdb stats --json | jq .budget")]
pub struct Args {
    #[command(flatten)]
    filter: FilterFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let filter = args.filter.filter()?;
    let figures = context.ask(|store| store.stats(&filter))?.unwrap_or_else(|| Tally::default().stats());
    if args.json { terminal::print_json(&figures) } else { terminal::print(&stats::text(terminal::screen(), &figures)) }
}
