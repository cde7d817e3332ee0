use std::io::IsTerminal;

use super::context::Context;
use super::{flags, terminal};
use crate::model::error::{Error, Result};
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

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let store = context.store()?;
    let snapshot = store.snapshot()?;
    let issue = context.issue(&store, &args.issue)?;
    let found = match args.tick {
        Some(number) => store.tick_by_number(&issue, number)?,
        None => store.newest_tick(&issue)?,
    };
    let (run, tick) = found.ok_or_else(|| {
        let number = args.tick.map(|number| format!(" {number}")).unwrap_or_default();
        Error::input(format!("issue {} has no tick{number}", issue.key)).hint("`loopdb history ISSUE` shows its ticks")
    })?;
    let (evidence, places) = (store.evidence(&tick)?, store.file_places(&issue.key, &tick)?);
    drop(snapshot);
    if args.json {
        return terminal::print_json(&tick_json::tick_in_full(&run, &tick, evidence.as_deref(), &places));
    }
    let screen = terminal::screen();
    let fold_at = std::io::stdout().is_terminal().then_some(screen.width);
    terminal::print(&show::text(screen, fold_at, &run, &tick, evidence.as_deref(), &places))
}
