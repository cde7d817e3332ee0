//! `loopdb show`, which prints one tick, or a run's start, in full.

use std::io::IsTerminal;

use super::flags::WhichRunFlags;
use super::{terminal, values};
use crate::engine::commands::queries::TickInFull;
use crate::engine::options::WhichRun;
use crate::engine::workspace::Workspace;
use crate::model::error::{Error, Result};
use crate::render::{show, tick_json};

/// Show one iteration or check in full: gate output, failing tests, reasons and logs
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb show 42 --tick 1\n  loopdb show 42 --start")]
pub struct Args {
    #[command(flatten)]
    which: WhichRunFlags,
    /// Which one, by the tick number that `loopdb history` gives [default: the newest]
    #[arg(long, value_name = "N", value_parser = values::counting_number())]
    tick: Option<i64>,
    /// Show where the run began, and what the gates said there
    #[arg(long, conflicts_with = "tick")]
    start: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let which = &args.which.resolve(workspace)?;
    if args.start {
        return print_start(which, args.json, workspace);
    }
    let TickInFull {
        run,
        tick,
        evidence,
        places,
        open,
    } = workspace.tick_in_full(which, args.tick)?;
    if args.json {
        return terminal::print_json(&tick_json::tick_in_full(
            &run,
            &tick,
            evidence.as_deref(),
            &places,
        ));
    }
    let screen = terminal::screen();
    let fold_at = std::io::stdout().is_terminal().then_some(screen.width);
    terminal::print(&show::text(
        screen,
        fold_at,
        &run,
        &tick,
        evidence.as_deref(),
        &places,
        &open,
    ))
}

fn print_start(which: &WhichRun, as_json: bool, workspace: &Workspace) -> Result<()> {
    let view = workspace.with_run(which, |open| open.start_in_full())?;
    if view.start.is_none() {
        return Err(
            Error::input(format!("run {} has no start", view.run.head.run_id))
                .hint("`loopdb run` and `loopdb start` store one, and --base REV names one"),
        );
    }
    if as_json {
        terminal::print_json(&view.json())
    } else {
        terminal::print(&view.text(terminal::screen()))
    }
}
