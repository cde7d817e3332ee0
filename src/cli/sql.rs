use super::context::Context;
use super::terminal;
use crate::model::error::Result;
use crate::render::json;
use crate::render::rows::{self, Csv};

/// Run one read-only SQL statement over the views v_runs, v_ticks, v_gates and v_tests
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loopdb sql \"SELECT gate, count(*) FROM v_gates WHERE blocking GROUP BY gate\"")]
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

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let mut store = context.store()?;
    let mut query = store.user_query(&args.statement)?;
    let columns = query.columns();
    if args.json {
        let keys = rows::distinct(&columns);
        terminal::stream(|out| {
            let mut before = "[\n";
            query.each_row(&mut |cells| {
                json::write_raw(out, std::mem::replace(&mut before, ",\n"))?;
                json::write_raw(out, &rows::object(&keys, cells).to_string())
            })?;
            json::write_raw(out, if before == "[\n" { "[]\n" } else { "\n]\n" })
        })
    } else if args.csv {
        terminal::stream(|out| {
            let mut csv = Csv::new(out, &columns)?;
            query.each_row(&mut |cells| csv.row(&cells))?;
            csv.finish()
        })
    } else {
        let mut all = Vec::new();
        query.each_row(&mut |cells| {
            all.push(cells);
            Ok(())
        })?;
        terminal::print(&rows::text(terminal::screen(), &columns, &all))
    }
}
