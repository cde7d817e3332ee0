//! `loopdb fetch`, which merges runs from a git remote.

use serde_json::json;

use super::flags::SharingFlags;
use super::terminal;
use crate::engine::commands::sync::fetch::{FetchOptions, Fetched, fetch};
use crate::engine::workspace::Workspace;
use crate::model::error::Result;
use crate::model::text::count;
use crate::render::phrases;
use crate::render::style::harmless;

/// Get the runs that others have pushed to a git remote
///
/// Each run is checked for damage. A bad file gives a warning, and the other runs are still fetched.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  loopdb fetch --remote origin\n  loopdb fetch 42 --remote origin --evidence"
)]
pub struct Args {
    /// Fetch only this issue, including what you have pruned or forgotten of it [default: all]
    issue: Option<String>,
    #[command(flatten)]
    sharing: SharingFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let options = FetchOptions {
        issue: args.issue,
        remote: args.sharing.remote,
        evidence: args.sharing.evidence,
    };
    let Fetched {
        remote,
        runs,
        bad_files,
        evidence,
    } = fetch(workspace, &options)?;
    if args.json {
        return terminal::print_json(&json!({
            "imported": runs.imported, "duplicates": runs.duplicates, "skipped": bad_files + runs.diverged,
            "diverged": runs.diverged, "evidence": evidence,
        }));
    }
    if let Some(issue) = options
        .issue
        .filter(|_| runs.imported + runs.duplicates + runs.diverged + bad_files == 0)
    {
        let line = format!(
            "Fetched 0 runs: {remote} has none of issue {issue}. `loopdb push` sends them there."
        );
        return terminal::print(&format!("{}\n", harmless(&line)));
    }
    let evidence = if args.sharing.evidence {
        phrases::with_logs_and_diffs(evidence)
    } else {
        String::new()
    };
    let mut line = format!(
        "Fetched {}{evidence} from {}",
        count(runs.imported, "run"),
        harmless(&remote)
    );
    line += &format!("; {} already in the store", runs.duplicates);
    if bad_files > 0 {
        line += &format!("; {} skipped", count(bad_files, "bad file"));
    }
    if runs.diverged > 0 {
        line += &format!("; {} forked", count(runs.diverged, "run"));
    }
    terminal::print(&format!("{line}.\n"))
}
