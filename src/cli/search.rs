use serde_json::json;

use super::context::Context;
use super::{flags, terminal};
use crate::input::escapes;
use crate::model::error::{Error, Result};
use crate::model::queries::search::Needle;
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

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let needle = Needle::new(&escapes::strip(&args.text)).ok_or_else(|| {
        Error::input("the text to search for is blank").hint("paste a line of the error, in single quotes")
    })?;
    let hits = context.ask(|store| {
        let issue = args.issue.as_deref().map(|typed| context.issue(store, typed)).transpose()?;
        store.search(&needle, issue.as_ref(), usize::try_from(args.limit).unwrap_or(usize::MAX))
    })?;
    let hits = hits.unwrap_or_default();
    if args.json {
        terminal::print_json(&json!({"hits": hits}))
    } else {
        terminal::print(&list::hits(terminal::screen(), &hits))
    }
}
