//! `loopdb import`, which reads an archive or keel's ledger.

use std::path::PathBuf;

use serde_json::json;

use super::terminal;
use crate::engine::commands::import::{Imported, import};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::text::count;

/// Add the runs of an archive that `dump` made
///
/// Importing the same file again adds nothing. If a line is bad, it is named and nothing is imported.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb import backup.jsonl\n  gunzip -c backup.jsonl.gz | loopdb import -\n\nkeel:\n  loopdb import .keel/state/run-ledger.jsonl"
)]
pub struct Args {
    /// The file; - is stdin
    file: PathBuf,
    /// Skip bad lines, and the runs that they belong to
    #[arg(long)]
    skip_invalid: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let Imported {
        runs,
        skipped_lines,
    } = import(workspace, &args.file, args.skip_invalid)?;
    if args.json {
        return terminal::print_json(&json!({
            "imported": runs.imported, "duplicates": runs.duplicates, "skipped": skipped_lines + runs.diverged,
            "diverged": runs.diverged,
        }));
    }
    let diverged = if runs.diverged > 0 {
        format!("; {} diverged", count(runs.diverged, "run"))
    } else {
        String::new()
    };
    terminal::print(&format!(
        "Imported {}; {} already in the store; {} skipped{diverged}.\n",
        count(runs.imported, "run"),
        runs.duplicates,
        count(skipped_lines, "line")
    ))
}
