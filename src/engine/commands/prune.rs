//! `loopdb prune`: removing old evidence from the store, from one issue, or from a runner's folder
//! that no store knows.

use std::path::{Path, PathBuf};

use chrono::TimeDelta;

use crate::engine::workspace::Workspace;
use crate::host::{clock, paths, scratch};
use crate::model::error::{Error, Result};
use crate::model::ledger::retention::Bounds;
use crate::model::time;
pub use crate::store::Pruned;
use crate::store::known_results;
use crate::store::prune::PruneScope;
use crate::store::{loose_folder, outputs};

pub struct PruneOptions {
    /// The issue to prune. None stands for every issue.
    pub issue: Option<String>,
    /// A runner's folder of `tick{N}-*` files.
    pub outputs: Option<PathBuf>,
    /// How many ticks of each issue keep their evidence. It overrides the config.
    pub retention: Option<i64>,
    pub older_than: Option<TimeDelta>,
    /// True if whole runs are removed, including their rows in the ledger.
    pub forget: bool,
    pub dry_run: bool,
}

pub fn prune(workspace: &Workspace, options: &PruneOptions) -> Result<Pruned> {
    // This comes first, since a repository's first audit may have been killed before there was a store.
    let scratch_bytes = remove_scratch_checkouts(workspace, options.dry_run);
    let is_of_everything = options.issue.is_none() && options.outputs.is_none();
    let pruned = if scratch_bytes > 0 && is_of_everything && workspace.store_if_any()?.is_none() {
        Pruned::default()
    } else {
        prune_evidence(workspace, options)?
    };
    Ok(Pruned {
        bytes: pruned.bytes + scratch_bytes,
        ..pruned
    })
}

fn prune_evidence(workspace: &Workspace, options: &PruneOptions) -> Result<Pruned> {
    if options.retention.is_some_and(i64::is_negative) {
        workspace.warn("--retention is negative; using 0, which is unlimited");
    }
    let (now, configured) = (clock::now()?, workspace.bounds()?);
    let asked = options.retention.map(|retention| retention.max(0));
    let window = |folders: &[PathBuf]| match asked {
        Some(window) => Ok(window),
        None => Ok(workspace.bounds_for(folders, configured)?.window()),
    };
    let prune_without_a_store = |folder: &PathBuf| {
        check_unregistered_folder(options, folder)?;
        loose_folder::prune(
            folder,
            window(std::slice::from_ref(folder))?,
            options.dry_run,
            &workspace.warnings,
        )
    };
    let folder = options.outputs.as_deref().map(paths::resolve);
    let store = match (&folder, &options.issue) {
        (Some(folder), None) => match workspace.store_if_any()? {
            Some(store) => store,
            None => return prune_without_a_store(folder),
        },
        _ => workspace.store()?,
    };
    let mut issue = workspace.issue_if_named(&store, options.issue.as_deref())?;
    if let Some(folder) = &folder {
        issue = match (store.folder_owner(folder)?, issue) {
            (None, None) => return prune_without_a_store(folder),
            (owner, Some(named)) if owner.as_ref().is_none_or(|owner| owner.key != named.key) => {
                return Err(Error::input(format!(
                    "{} is not a folder of issue {}",
                    folder.display(),
                    named.key
                ))
                .hint("give the issue or --outputs, not both"));
            }
            (owner, _) => owner,
        };
    }
    let scope = PruneScope {
        issue: issue.as_ref(),
        bounds: Bounds {
            retention: asked.or(configured.retention),
            ..configured
        },
        window: &window,
        older_than: options.older_than.map(|age| time::stamp_before(now, age)),
        forget: options.forget,
        dry_run: options.dry_run,
    };
    if options.forget && !options.dry_run {
        known_results::forget_all(&workspace.store_folder);
    }
    store.prune(&scope, now)
}

/// Removes the checkouts that a killed audit left behind, and the copies that are kept between
/// audits. Returns how many bytes that frees.
fn remove_scratch_checkouts(workspace: &Workspace, dry_run: bool) -> i64 {
    let Some(repository) = &workspace.repository else {
        return 0;
    };
    let remove = || -> Result<u64> {
        let abandoned = scratch::remove_abandoned(repository, dry_run)?;
        let kept = scratch::remove_kept_copies(repository, &workspace.store_folder, dry_run)?;
        Ok(abandoned + kept)
    };
    remove()
        .inspect_err(|error| workspace.warn(&error.message))
        .unwrap_or(0) as i64
}

fn check_unregistered_folder(options: &PruneOptions, folder: &Path) -> Result<()> {
    let (problem, hint) = if options.older_than.is_some() {
        (
            "is in no store, so the age of its ticks is unknown",
            "use --retention N",
        )
    } else if folder.exists() && !folder.is_dir() {
        (
            "is not a folder",
            "name the folder that holds the tick{N}-* files",
        )
    } else if outputs::is_a_stores_own(folder) {
        (
            "is inside a store, which would not know that its files were removed",
            "use `loopdb prune ISSUE`",
        )
    } else {
        return Ok(());
    };
    Err(Error::input(format!("{} {problem}", folder.display())).hint(hint))
}
