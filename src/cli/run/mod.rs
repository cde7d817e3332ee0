mod agent;
mod driver;

use std::path::PathBuf;

use self::driver::{Driver, Stop};
use super::context::{Context, GlobalFlags};
use super::flags::{self, GateFlags, PolicyFlags, RunFlags};
use super::{terminal, tick};
use crate::model::error::{Result, exit};
use crate::model::ledger::decision::Status;
use crate::render::style::harmless;
use crate::render::tick_json;

/// Drive the whole loop: agent, gates, record, and round again until green or out of budget
///
/// Started again after a crash or a stop, it goes on from the ledger. The exit code is 0 for done, and 1 for any
/// other stop.
#[derive(clap::Args)]
#[command(after_help = "Example:
  loopdb run 42 --brief task.md --gate test='cargo test' --auto-commit \\
      --agent 'claude -p --output-format json --permission-mode acceptEdits'")]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7
    issue: String,
    /// The task file, from which each iteration's brief is made
    #[arg(long, value_name = "BASE")]
    brief: PathBuf,
    /// The agent's shell command; it gets the brief on stdin, and LOOPDB_ISSUE, LOOPDB_ITERATION and LOOPDB_BRIEF
    #[arg(long, value_name = "CMD", value_parser = agent::command)]
    agent: String,
    /// Commit what the agent leaves; needs a clean tree when a run begins
    #[arg(long, conflicts_with = "no_git")]
    auto_commit: bool,
    /// End the agent after S seconds [default: never]
    #[arg(long, value_name = "S", value_parser = flags::positive_number)]
    agent_timeout: Option<f64>,
    /// Stop before an iteration once the run has cost this much
    #[arg(long, value_name = "USD", value_parser = flags::positive_number)]
    max_cost: Option<f64>,
    /// Stop when three iterations running fail the same way
    #[arg(long)]
    stop_on_stall: bool,
    /// Print the last record's document, with `stopped`
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gate_flags: GateFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    run: RunFlags,
}

pub fn execute(args: Args, global: &GlobalFlags) -> Result<u8> {
    let context = Context::new(global, args.run.root.as_deref())?;
    tick::check_root(&context, args.run.root.is_some(), args.run.no_git)?;
    let config = context.config()?;
    let screen = terminal::screen();
    let (answer, stopped) = Driver::new(&args, &context, &config)?.drive(|answer| {
        if !args.json {
            terminal::keep_exit_code(terminal::print(&(answer.entry(screen) + "\n")));
        }
    })?;
    let why = stopped.as_ref().map_or_else(|| answer.next_action(), Stop::explain);
    terminal::keep_exit_code(if args.json {
        let more = serde_json::json!({"next_action": why, "stopped": stopped.as_ref().map(Stop::word)});
        terminal::print_json(&tick_json::merged(answer.json(None), more))
    } else {
        let mut out = String::new();
        screen.wrap(&mut out, "", "", &harmless(&why));
        terminal::print(&out)
    });
    Ok(if stopped.is_none() && answer.tick.facts.status == Some(Status::Done) { exit::OK } else { exit::NO })
}
