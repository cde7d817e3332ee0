use super::context::{Context, no_such_run};
use super::{flags, terminal};
use crate::model::error::Result;
use crate::render::history::History;

const TICKS_IN_A_TABLE: i64 = 200;

/// Show an issue's runs as a timeline: commits, verdicts, decisions and signals
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb history 42\n  loopdb history 42 --json | jq '.runs[].ticks[].signals'")]
pub struct Args {
    /// The issue: a number, an issue URL or a key such as PROJ-7
    issue: String,
    /// Show only the runs with this label
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// Show the newest N ticks [default: 200, or all with --json]
    #[arg(long, value_name = "N", value_parser = flags::counting_number())]
    limit: Option<i64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let store = context.store()?;
    let snapshot = store.snapshot()?;
    let issue = context.issue(&store, &args.issue)?;
    let label = args.run_id.as_deref();
    let mut runs = Vec::new();
    store.each_run(Some(&issue), |run| {
        runs.extend(run.answers_to(label).then_some(run));
        Ok(())
    })?;
    if runs.is_empty() {
        return Err(no_such_run(&store, &issue, label));
    }
    let limit = args.limit.unwrap_or(if args.json { i64::MAX } else { TICKS_IN_A_TABLE });
    let history = History {
        issue: &issue.key,
        runs: &runs,
        shown: &store.share_of_newest(&runs, limit)?,
        forgotten: &if label.is_none() { store.forgotten_runs(&issue)? } else { Vec::new() },
        ticks: &|run, from, visit| store.each_tick(run, from, visit),
    };
    if args.json {
        return terminal::print_json(&history.json());
    }
    let text = history.text(terminal::screen())?;
    drop(snapshot);
    terminal::print(&text)
}
