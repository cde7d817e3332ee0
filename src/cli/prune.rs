use std::path::PathBuf;

use chrono::TimeDelta;
use serde_json::json;

use super::context::Context;
use super::terminal::{self, warn};
use crate::host::{clock, paths};
use crate::model::error::{Error, Result};
use crate::model::ledger::retention::Bounds;
use crate::model::text::count;
use crate::model::time;
use crate::render::phrases;
use crate::store::prune::{PruneOptions, Pruned};
use crate::store::{loose_folder, outputs};

/// Prune old evidence now, and give the space back
///
/// Every record prunes its own issue. The ledger is kept for good, unless --forget is given.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  loopdb prune --older-than 90d --dry-run
  loopdb prune --outputs outputs --retention 20
  loopdb prune 42 --forget")]
#[command(group = clap::ArgGroup::new("scope").multiple(true))]
pub struct Args {
    /// The issue [default: all]
    #[arg(group = "scope")]
    issue: Option<String>,
    /// Prune a runner's folder of tick{N}-* files; this needs no store
    #[arg(long, value_name = "DIR")]
    outputs: Option<PathBuf>,
    /// Keep N tick groups an issue; 0 is unlimited [default: the config's, else 20]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    retention: Option<i64>,
    /// Also prune evidence of this age, such as 12h, 90d or 2w
    #[arg(long, value_name = "AGE", value_parser = time::parse_age, group = "scope")]
    older_than: Option<TimeDelta>,
    /// Remove whole runs, ledger rows included: the issue's, or those whose newest tick is that old
    #[arg(long, requires = "scope")]
    forget: bool,
    /// Say what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, context: &Context) -> Result<()> {
    if args.retention.is_some_and(i64::is_negative) {
        warn("--retention is negative; using 0, which is unlimited");
    }
    let printed = print(&args, pass(&args, context)?);
    if args.dry_run {
        return printed;
    }
    // An error's exit code would say that nothing was changed.
    terminal::keep_exit_code(printed);
    Ok(())
}

fn print(args: &Args, Pruned { ticks, files, runs, bytes }: Pruned) -> Result<()> {
    if args.json {
        return terminal::print_json(
            &json!({"dry_run": args.dry_run, "ticks": ticks, "files": files, "runs": runs, "bytes": bytes}),
        );
    }
    let (prune, forget) = if args.dry_run { ("Would prune", "forget") } else { ("Pruned", "forgot") };
    let forgotten = if runs > 0 { format!(", and {forget} {}", count(runs, "run")) } else { String::new() };
    terminal::print(&match (ticks, files, runs) {
        (0, 0, 0) => "Nothing to prune.\n".to_owned(),
        (0, 1.., 0) => format!("{prune} {} ({}).\n", count(files, "file"), phrases::bytes(bytes)),
        (0, 0, _) => format!("{} {}.\n", if args.dry_run { "Would forget" } else { "Forgot" }, count(runs, "run")),
        _ => format!(
            "{prune} the evidence of {} ({}, {}){forgotten}.\n",
            count(ticks, "tick"),
            count(files, "file"),
            phrases::bytes(bytes)
        ),
    })
}

fn pass(args: &Args, context: &Context) -> Result<Pruned> {
    let (now, configured) = (clock::now()?, context.bounds()?);
    let asked = args.retention.map(|retention| retention.max(0));
    let window = |folders: &[PathBuf]| asked.map_or_else(|| Ok(context.bounds_for(folders, configured)?.window()), Ok);
    let folder = args.outputs.as_deref().map(paths::resolve);
    let store = if folder.is_some() && args.issue.is_none() { context.store_if_any()? } else { Some(context.store()?) };
    let owner =
        store.as_ref().zip(folder.as_ref()).map(|(store, folder)| store.folder_owner(folder)).transpose()?.flatten();
    let named =
        store.as_ref().zip(args.issue.as_deref()).map(|(store, typed)| context.issue(store, typed)).transpose()?;
    if let Some(folder) = &folder {
        if let Some(named) = named.as_ref().filter(|named| owner.as_ref().is_none_or(|owner| owner.key != named.key)) {
            return Err(Error::input(format!("{} is not a folder of issue {}", folder.display(), named.key))
                .hint("give the issue or --outputs, not both"));
        }
        if owner.is_none() {
            check_standalone(args, folder)?;
            return loose_folder::prune(
                folder,
                window(std::slice::from_ref(folder))?,
                args.dry_run,
                &crate::cli::terminal::warner(),
            );
        }
    }
    let request = PruneOptions {
        issue: named.as_ref().or(owner.as_ref()),
        bounds: Bounds { retention: asked.or(configured.retention), ..configured },
        window: &window,
        older_than: args.older_than.map(|age| time::stamp_before(now, age)),
        forget: args.forget,
        dry_run: args.dry_run,
    };
    store.map_or(Ok(Pruned::default()), |store| store.prune(&request, now))
}

fn check_standalone(args: &Args, folder: &std::path::Path) -> Result<()> {
    let (problem, hint) = if args.older_than.is_some() {
        ("is in no store, so the age of its ticks is unknown", "use --retention N")
    } else if folder.exists() && !folder.is_dir() {
        ("is not a folder", "name the folder that holds the tick{N}-* files")
    } else if outputs::is_a_stores_own(folder) {
        ("is inside a store, whose ledger would call removed files kept", "use `loopdb prune ISSUE`")
    } else {
        return Ok(());
    };
    Err(Error::input(format!("{} {problem}", folder.display())).hint(hint))
}
