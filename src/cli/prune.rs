//! `loopdb prune`, which removes old evidence from the store or from a remote.

use std::path::PathBuf;

use chrono::TimeDelta;
use serde_json::json;

use super::{flags, terminal};
use crate::engine::commands::prune::{PruneOptions, Pruned, prune};
use crate::engine::commands::sync::prune::prune_remote;
use crate::engine::workspace::Workspace;
use crate::model::error::{Error, Kind, Result};
use crate::model::text::count;
use crate::model::time;
use crate::render::phrases;

/// Free disk space by deleting old gate output, patches and logs
///
/// loopdb also prunes by itself whenever it records something, within the limits in loop.json. The results and verdicts
/// are kept for good, unless you give --forget.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loopdb prune --older-than 90d --dry-run
  loopdb prune --remote origin --older-than 90d
  loopdb prune 42 --forget")]
#[command(group = clap::ArgGroup::new("scope").multiple(true))]
pub struct Args {
    /// The issue [default: all]
    #[arg(group = "scope")]
    issue: Option<String>,
    /// Prune a runner's folder of tick{N}-* files; this needs no store
    #[arg(long, value_name = "DIR", help_heading = flags::KEEL_HEADING)]
    outputs: Option<PathBuf>,
    /// Keep the output of each issue's newest N ticks; 0 is unlimited [default: the config's, else 20]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    retention: Option<i64>,
    /// Also delete output that is older than this, such as 12h, 90d or 2w
    #[arg(long, value_name = "AGE", value_parser = time::parse_age, group = "scope")]
    older_than: Option<TimeDelta>,
    /// Delete whole runs with their results: all of the issue's, or those older than --older-than
    #[arg(long, requires = "scope")]
    forget: bool,
    /// Prune this git remote instead: delete the output of each month that is wholly older than --older-than
    #[arg(long, value_name = "NAME", requires = "older_than", conflicts_with_all = ["issue", "outputs", "retention", "forget"])]
    remote: Option<String>,
    /// Say what would be deleted, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, workspace: &Workspace) -> Result<()> {
    let Args {
        issue,
        outputs,
        retention,
        older_than,
        forget,
        remote,
        dry_run,
        json,
    } = args;
    if let Some((remote, age)) = remote.zip(older_than) {
        let months =
            prune_remote(workspace, &remote, age, dry_run).map_err(without_advice_to_prune)?;
        return print_months(&months, dry_run, json);
    }
    let pruned = prune(
        workspace,
        &PruneOptions {
            issue,
            outputs,
            retention,
            older_than,
            forget,
            dry_run,
        },
    )
    .map_err(without_advice_to_prune)?;
    let printed = print(pruned, dry_run, json);
    if dry_run {
        return printed;
    }
    // An error's exit code would say that nothing was changed.
    terminal::keep_exit_code(printed);
    Ok(())
}

/// The usual hint for a full disk is to run `prune`, which is no help when `prune` itself has failed.
fn without_advice_to_prune(mut error: Error) -> Error {
    if error.kind == Kind::StoreFull {
        error.hints = vec![
            "free some space outside the store, since pruning needs a little too, and try again"
                .to_owned(),
        ];
    }
    error
}

fn print_months(months: &[String], dry_run: bool, as_json: bool) -> Result<()> {
    if as_json {
        return terminal::print_json(&json!({"dry_run": dry_run, "months": months}));
    }
    if months.is_empty() {
        return terminal::print("Nothing to prune.\n");
    }
    let verb = if dry_run { "Would delete" } else { "Deleted" };
    terminal::print(&format!(
        "{verb} the remote's evidence of {}.\n",
        months.join(", ")
    ))
}

fn print(
    Pruned {
        ticks,
        files,
        runs,
        bytes,
    }: Pruned,
    dry_run: bool,
    as_json: bool,
) -> Result<()> {
    if as_json {
        return terminal::print_json(
            &json!({"dry_run": dry_run, "ticks": ticks, "files": files, "runs": runs, "bytes": bytes}),
        );
    }
    let (prune, forget) = if dry_run {
        ("Would prune", "forget")
    } else {
        ("Pruned", "forgot")
    };
    let forgotten = if runs > 0 {
        format!(", and {forget} {}", count(runs, "run"))
    } else {
        String::new()
    };
    terminal::print(&match (ticks, files, runs) {
        (0, 0, 0) if bytes > 0 => {
            format!(
                "{prune} baselines' output and scratch checkouts ({}).\n",
                phrases::bytes(bytes)
            )
        }
        (0, 0, 0) => "Nothing to prune.\n".to_owned(),
        (0, 1.., 0) => format!(
            "{prune} {} ({}).\n",
            count(files, "file"),
            phrases::bytes(bytes)
        ),
        (0, 0, _) => format!(
            "{} {}.\n",
            if dry_run { "Would forget" } else { "Forgot" },
            count(runs, "run")
        ),
        _ => format!(
            "{prune} the evidence of {} ({}, {}){forgotten}.\n",
            count(ticks, "tick"),
            count(files, "file"),
            phrases::bytes(bytes)
        ),
    })
}
