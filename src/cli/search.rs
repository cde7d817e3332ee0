use serde_json::json;

use super::{flags, terminal};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::render::list;

/// Find a failure in kept gate output and failing tests, and the commit that fixed it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  loopdb search 'expected `u32`, found `&str`'")]
pub struct Args {
    /// The text, taken literally and in any letter case
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Only this issue
    #[arg(long, value_name = "ISSUE")]
    issue: Option<String>,
    /// Show at most N hits, the newest first
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = flags::counting_number())]
    limit: i64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let limit = usize::try_from(args.limit).unwrap_or(usize::MAX);
    let hits = workspace.search(&args.text, args.issue.as_deref(), limit)?;
    if args.json {
        return terminal::print_json(&json!({"hits": hits}));
    }
    terminal::print(&list::hits(terminal::screen(), &hits))?;
    // Looking for one more could mean reading all that is left of the store.
    if hits.len() == limit {
        terminal::note("the search stopped at its limit; --limit N goes further back");
    }
    Ok(())
}
