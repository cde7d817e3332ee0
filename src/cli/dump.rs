use super::context::Context;
use super::terminal;
use crate::model::error::Result;
use crate::render::json;

/// Print the ledger and its kept evidence rows as an archive that `import` reads
///
/// Files are listed by name and hash only.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  loopdb dump > backup.jsonl\n  loopdb dump 42 | loopdb --store ../other import -")]
pub struct Args {
    /// The issue [default: all]
    issue: Option<String>,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    let store = context.store()?;
    let _snapshot = store.snapshot()?;
    let issue = args.issue.as_deref().map(|typed| context.issue(&store, typed)).transpose()?;
    terminal::stream(|out| store.dump(issue.as_ref(), &mut |entry| json::write_line(out, entry)))
}
