//! `loopdb start`, which begins a run for a caller who drives the loop.

use std::path::PathBuf;

use serde_json::json;

use super::flags::{self, BaseFlag, GlobalFlags, TickFlags};
use super::terminal;
use crate::engine::commands::start::{StartOptions, Started, start};
use crate::model::error::Result;
use crate::render::tick_json;

/// Begin a run before the agent works, so that its work can be given a verdict later
///
/// It notes the commit and runs the gates there. You need it only if you call the agent yourself, and then `loopdb
/// record`. If the issue has an unfinished run, it changes nothing, so it is safe to run again.
#[derive(clap::Args)]
#[command(mut_args(flags::hiding(&["usage_per_call", "usage_forked"])))]
#[command(
    after_help = "Example:\n  loopdb start 42 --gate test='cargo test' --brief task.md --out next.md"
)]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7
    issue: String,
    /// Print the agent's first prompt, made from this task file; implies --loop
    #[arg(long, value_name = "TASK")]
    brief: Option<PathBuf>,
    /// Write that prompt to FILE as well
    #[arg(long, value_name = "FILE", requires = "brief")]
    out: Option<PathBuf>,
    #[command(flatten)]
    base: BaseFlag,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tick_flags: TickFlags,
}

pub fn execute(args: Args, global: &GlobalFlags) -> Result<()> {
    let workspace = global.workspace(args.tick_flags.root())?;
    let tick = args.tick_flags.options(args.issue, args.base.options());
    let has_gate_flags = !tick.gates.commands.is_empty();
    let options = StartOptions {
        tick,
        task_file: args.brief,
        brief_file: args.out,
    };
    let Started {
        view,
        brief,
        existed_before,
    } = start(&workspace, &options)?;
    if existed_before {
        terminal::note("this run was begun before, and goes on; --new-run begins another");
    }
    // An error's exit code would say that nothing was stored.
    terminal::keep_exit_code(match brief {
        _ if args.json => {
            terminal::print_json(&tick_json::merged(view.json(), json!({"brief": brief})))
        }
        Some(brief) => terminal::print(&brief),
        None => {
            let screen = terminal::screen();
            terminal::print(&view.announcement(screen, !existed_before, has_gate_flags))
        }
    });
    Ok(())
}
