//! Choosing the earlier reasons that are worth looking for in a tree.
//!
//! Following every reason that was ever found would take longer as the store grows. So the store
//! gives its newest findings and those of the issue, and older ones only for the files that are
//! named here. A reason can be open in a tree in two ways:
//!
//! - It was open at the last green in the tree's history. That green has a list of such reasons.
//! - Its change came in later, through a commit that touched its file.

use std::collections::BTreeSet;

use super::tracker::ReasonTracker;
use crate::host::git::fields;
use crate::model::error::Result;
use crate::model::findings::open::EarlierReason;
use crate::model::findings::verdict::ReasonKind;
use crate::model::ledger::tick::Tick;
use crate::store::{Issue, Store};

/// The last green is looked for among this many of the newest commits.
const MAX_COMMITS_SEARCHED: usize = 200;

/// A commit in the asked commit's history, and a green tick that judged the same tree.
struct LastGreen {
    commit: String,
    tick: Tick,
}

impl ReasonTracker {
    /// The reasons in the store that may be open in the asked tree, oldest first.
    pub fn candidates(
        &self,
        store: &Store,
        issue: Option<&Issue>,
        only_made_here: bool,
    ) -> Result<Vec<EarlierReason>> {
        store.earlier_reasons(issue, only_made_here, || self.paths_of_interest(store))
    }

    /// The paths under which the store may hold an old reason that is still open.
    ///
    /// The store knows a reason by the path at which it was found. So files that have been moved or
    /// deleted since are among these paths.
    fn paths_of_interest(&self, store: &Store) -> Result<Vec<String>> {
        let last_green = self.last_green(store)?;
        let mut paths = BTreeSet::new();
        if let Some(green) = &last_green {
            paths.extend(paths_of_open_reasons(store, &green.tick)?);
        }
        let base = self.base_of(&self.asked.commit);
        if let Some(base) = &base {
            paths.extend(self.paths_touched_since(Some(base)));
        }
        // Only the remote's default branch ends a reason. Without one, older commits matter too.
        if base.is_none() || self.remote_branch().is_none() {
            let since = last_green.as_ref().map(|green| green.commit.as_str());
            paths.extend(self.paths_touched_since(since));
        }
        Ok(paths.into_iter().collect())
    }

    fn last_green(&self, store: &Store) -> Result<Option<LastGreen>> {
        let green_at = |commit: &str, tree: &str| -> Result<Option<LastGreen>> {
            let ticks = store.ticks_with_tree(tree)?.into_iter();
            let greens = ticks.map(|(_, tick)| tick.facts).filter(lists_open_reasons);
            let newest = greens.max_by_key(|tick| tick.order);
            let commit = commit.to_owned();
            Ok(newest.map(|tick| LastGreen { commit, tick }))
        };
        if let Some(green) = green_at(&self.asked.commit, &self.asked.tree)? {
            return Ok(Some(green));
        }
        let limit = format!("--max-count={MAX_COMMITS_SEARCHED}");
        let arguments = [
            "rev-list",
            &limit,
            "--no-commit-header",
            "--format=%H %T",
            &self.asked.commit,
            "--",
        ];
        let history = self.git.text(&arguments).unwrap_or_default();
        for (commit, tree) in history.lines().filter_map(|line| line.split_once(' ')) {
            if let Some(green) = green_at(commit, tree)? {
                return Ok(Some(green));
            }
        }
        Ok(None)
    }

    /// The paths that any commit after `since` has touched, or with `None` any commit at all.
    fn paths_touched_since(&self, since: Option<&str>) -> Vec<String> {
        let commit = &*self.asked.commit;
        let range = match since {
            Some(since) if since == commit => return Vec::new(),
            Some(since) => format!("{since}..{commit}"),
            None => commit.to_owned(),
        };
        let arguments = [
            "log",
            "--format=",
            "--name-only",
            "-z",
            "--root",
            "--no-renames",
            "--no-relative",
            "--no-show-signature",
            "--diff-merges=separate",
            &range,
            "--",
        ];
        match self.git.fetching().output(&arguments) {
            Ok(listing) => fields(&listing)
                .map(|path| String::from_utf8_lossy(path).into_owned())
                .collect(),
            Err(_) => self.all_paths(),
        }
    }
}

/// Whether the tick is a green that has looked for the earlier reasons. If git failed at that, it
/// has the reason `not-examined`.
fn lists_open_reasons(tick: &Tick) -> bool {
    tick.audit.as_ref().is_some_and(|audit| {
        let mut kinds = audit.reasons.iter().map(|reason| reason.kind);
        !kinds.any(|kind| kind == ReasonKind::NotExamined)
    })
}

/// The paths at which the reasons that were open at `green` had been found.
fn paths_of_open_reasons(store: &Store, green: &Tick) -> Result<Vec<String>> {
    let mut paths = paths_of_own_reasons(green);
    let carried = green.audit.iter().flat_map(|it| &it.checks.still_open);
    let found_at: BTreeSet<_> = carried.map(|it| (&it.issue, it.tick)).collect();
    for (key, number) in found_at {
        if let Some(issue) = store.issue(key)?
            && let Some((_, tick)) = store.tick_by_number(&issue, number)?
        {
            paths.extend(paths_of_own_reasons(&tick.facts));
        }
    }
    // An imported tick may have another number here. Most reasons are still in their first file.
    let carried = green.audit.iter().flat_map(|it| &it.checks.still_open);
    paths.extend(carried.map(|it| it.path.clone()));
    Ok(paths)
}

fn paths_of_own_reasons(tick: &Tick) -> Vec<String> {
    let reasons = tick.audit.iter().flat_map(|audit| &audit.reasons);
    let places = reasons.filter_map(|reason| reason.stored_place.as_ref());
    places.map(|place| place.path.clone()).collect()
}
