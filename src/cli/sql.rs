//! `loopdb sql`, which runs a read-only query.

use std::ops::ControlFlow;

use super::terminal;
use crate::engine::commands::queries::Rows;
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::render::json;
use crate::render::rows::{self, CappedRows, Csv, MAX_TABLE_BYTES, MAX_TABLE_LINES};

/// Query the history with one read-only SQL statement
///
/// The views to query are v_runs, v_ticks, v_gates, v_tests, v_reasons and v_acceptances.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  loopdb sql \"SELECT gate, count(*) FROM v_gates WHERE blocking GROUP BY gate\""
)]
pub struct Args {
    /// The statement; it cannot write, attach or make a file
    #[arg(allow_hyphen_values = true)]
    statement: String,
    /// Print a JSON list of row objects
    #[arg(long)]
    json: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let print = match args {
        Args { json: true, .. } => print_json,
        Args { csv: true, .. } => print_csv,
        _ => print_table,
    };
    workspace.with_query(&args.statement, print)
}

fn print_json(columns: &[String], each_row: Rows) -> Result<()> {
    let keys = rows::distinct(columns);
    terminal::stream(|out| {
        let mut is_empty = true;
        each_row(&mut |cells| {
            json::write_raw(out, if is_empty { "[\n" } else { ",\n" })?;
            is_empty = false;
            json::write_compact(out, &rows::object(&keys, cells)).map(ControlFlow::Continue)
        })?;
        json::write_raw(out, if is_empty { "[]\n" } else { "\n]\n" })
    })
}

fn print_csv(columns: &[String], each_row: Rows) -> Result<()> {
    terminal::stream(|out| {
        let mut csv = Csv::new(out, columns)?;
        each_row(&mut |cells| csv.row(&cells).map(ControlFlow::Continue))?;
        csv.finish()
    })
}

fn print_table(columns: &[String], each_row: Rows) -> Result<()> {
    let mut capped = CappedRows::default();
    each_row(&mut |cells| Ok(capped.add(cells)))?;
    terminal::print(&rows::text(terminal::screen(), columns, &capped.rows))?;
    if capped.is_cut {
        let limit = format!("{MAX_TABLE_LINES} lines or {} MiB", MAX_TABLE_BYTES >> 20);
        terminal::note(&format!(
            "the rest is left out, since a table stops at {limit}; --csv and --json print all"
        ));
    }
    Ok(())
}
