use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::filter::FilterFlags;
use super::{flags, terminal};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::ledger::decision::{Status, UNKNOWN};
use crate::render::list::{self, COLUMNS};
use crate::render::rows::Csv;

/// List runs, the most recently active first
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb list --since 1d\n  loopdb list --status budget-exhausted --csv")]
pub struct Args {
    /// Only runs with this status
    #[arg(long, value_name = "STATUS", value_parser = statuses())]
    status: Option<String>,
    /// Show at most N runs
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = flags::counting_number())]
    limit: i64,
    #[command(flatten)]
    filter: FilterFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

fn statuses() -> PossibleValuesParser {
    let decided = [Status::Continue, Status::Done, Status::BudgetExhausted, Status::Unconfigured].map(Status::as_str);
    PossibleValuesParser::new(decided.into_iter().chain([UNKNOWN]))
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let filter = args.filter.filter(workspace)?;
    let runs = workspace.list(&filter, args.status.as_deref(), args.limit)?;
    if args.json {
        let runs: Vec<_> = runs.iter().map(list::json).collect();
        terminal::print_json(&json!({"runs": runs}))
    } else if args.csv {
        terminal::stream(|out| {
            let mut csv = Csv::new(out, &COLUMNS)?;
            runs.iter().try_for_each(|run| csv.row(&list::cells(run)))?;
            csv.finish()
        })
    } else {
        terminal::print(&list::runs(terminal::screen(), &runs))
    }
}
