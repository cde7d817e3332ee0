//! `loopdb search`, which finds a text in the evidence.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use strum::VariantNames;

use super::{terminal, values};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::queries::search::SearchScope;
use crate::render::search;

/// Search past gate output, patches or logs for a text, and find the commit that fixed it
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb search 'expected `u32`, found `&str`'\n  loopdb search 'retry(3)' --in diffs"
)]
pub struct Args {
    /// The text, taken literally and in any letter case
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Where to look: gate output and failing tests, the changed lines, or the agent's and the gates' logs
    #[arg(long = "in", value_name = "WHERE", default_value = "output", value_parser = scope())]
    scope: SearchScope,
    /// Only this issue
    #[arg(long, value_name = "ISSUE")]
    issue: Option<String>,
    /// Show at most N hits, the newest first
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = values::counting_number())]
    limit: i64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn scope() -> impl TypedValueParser<Value = SearchScope> {
    PossibleValuesParser::new(SearchScope::VARIANTS).try_map(|word| word.parse::<SearchScope>())
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let limit = usize::try_from(args.limit).unwrap_or(usize::MAX);
    let hits = workspace.search(&args.text, args.scope, args.issue.as_deref(), limit)?;
    if args.json {
        return terminal::print_json(&json!({"hits": hits}));
    }
    terminal::print(&search::hits(terminal::screen(), args.scope, &hits))?;
    // Looking for one more could mean reading all that is left of the store.
    if hits.len() == limit {
        terminal::note("the search stopped at its limit; --limit N goes further back");
    }
    Ok(())
}
