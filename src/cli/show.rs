use std::io::IsTerminal;

use super::{flags, terminal};
use crate::engine::read::TickInFull;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::render::{show, tick_json};

/// Show one tick with its evidence: gate output, failing tests, changes and files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loopdb show 42 --tick 1")]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7
    issue: String,
    /// The tick's number [default: the newest]
    #[arg(long, value_name = "N", value_parser = flags::counting_number())]
    tick: Option<i64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let TickInFull { run, tick, evidence, places } = workspace.tick_in_full(&args.issue, args.tick)?;
    if args.json {
        return terminal::print_json(&tick_json::tick_in_full(&run, &tick, evidence.as_deref(), &places));
    }
    let screen = terminal::screen();
    let fold_at = std::io::stdout().is_terminal().then_some(screen.width);
    terminal::print(&show::text(screen, fold_at, &run, &tick, evidence.as_deref(), &places))
}
