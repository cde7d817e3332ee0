//! `loopdb list`, which prints runs as a table, JSON or CSV.

use std::collections::BTreeMap;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::flags::FilterFlags;
use super::{terminal, values};
use crate::engine::commands::queries::WantedRuns;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::decision::{Status, UNKNOWN};
use crate::render::json::Streamed;
use crate::render::list::{self, COLUMNS};
use crate::render::rows::{Csv, MAX_TABLE_LINES};

/// List the runs with their verdicts, the most recently active first
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb list --since 1d --verdict sound\n  loopdb list --status budget-exhausted --csv"
)]
pub struct Args {
    /// Only runs with this status; the table shows continue as "not done", and budget-exhausted as "out of iterations"
    #[arg(long, value_name = "STATUS", value_parser = statuses())]
    status: Option<String>,
    /// Only runs with this verdict, counting the reasons that earlier work left open
    #[arg(long, value_parser = PossibleValuesParser::new(Verdict::WORDS).try_map(|word| word.parse::<Verdict>()))]
    verdict: Option<Verdict>,
    /// Show at most N runs
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = values::counting_number())]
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
    let decided = [
        Status::Continue,
        Status::Done,
        Status::BudgetExhausted,
        Status::Unconfigured,
    ]
    .map(Status::as_str);
    PossibleValuesParser::new(decided.into_iter().chain([UNKNOWN]))
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let wanted = WantedRuns {
        filter: args.filter.filter(workspace)?,
        status: args.status.as_deref(),
        verdict: args.verdict,
        limit: args.limit,
        with_audits: args.json,
    };
    if args.json {
        return workspace.with_list(&wanted, |each_run| {
            let runs = Streamed::new(|emit| each_run(&mut |run| emit(list::json(&run))));
            terminal::print_json(&BTreeMap::from([("runs", runs)]))
        });
    }
    if args.csv {
        return workspace.with_list(&wanted, |each_run| {
            terminal::stream(|out| {
                let mut csv = Csv::new(out, &COLUMNS)?;
                each_run(&mut |run| csv.row(&list::cells(&run)))?;
                csv.finish()
            })
        });
    }
    let (runs, is_cut) = workspace.list_for_a_table(&WantedRuns {
        limit: args.limit.min(MAX_TABLE_LINES as i64),
        ..wanted
    })?;
    terminal::print(&list::runs(terminal::screen(), terminal::columns(), &runs))?;
    if is_cut {
        terminal::note(&format!(
            "older runs are left out; --limit N shows up to {MAX_TABLE_LINES}, and with --csv any number"
        ));
    }
    Ok(())
}
