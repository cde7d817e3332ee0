//! Searching the runs that are recent, or near the commit in time. This is done only if no index of
//! the store matches the commit.

use super::matcher::{RunMatcher, paths};
use crate::engine::lineage;
use crate::host::ancestry;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::patch::change_id::ChangeId;
use crate::model::queries::why::{MatchedBy, RunMatch};
use crate::model::time;

/// git is asked about at most this many runs, and this many ticks of each.
const MAX_RUNS_FOR_GIT: usize = 10;
const MAX_TICKS_FOR_GIT: usize = 10;
/// A run may go on for a while after the commit was made.
const SLACK: chrono::TimeDelta = chrono::TimeDelta::hours(1);

impl RunMatcher<'_> {
    pub(super) fn among_nearby_runs(&mut self) -> Result<()> {
        let (store, asked) = (self.store, self.asked);
        let committed_at = asked
            .facts
            .committed_at
            .as_deref()
            .and_then(time::parse_time);
        let then = committed_at
            .and_then(|time| time.checked_add_signed(SLACK))
            .map(|time| time.timestamp_micros());
        // The runs imported from keel's ledger have negative orders, so -1 finds the last of them.
        let orders: Vec<i64> = then.into_iter().chain([i64::MAX, -1]).collect();
        let files: Vec<&str> = paths(self.files()).into_iter().collect();
        let (mut runs_for_git, mut ticks_of_many_commits) = (0, Vec::new());
        for row in store.nearby_runs(&orders)? {
            let Some((run, ticks)) = store.last_ticks_if_about(row, &asked.commit, &files)? else {
                continue;
            };
            if self.began_at(&run, &asked.commit)? {
                continue;
            }
            if let Some(tick) = ticks
                .iter()
                .rfind(|tick| self.is_reported_commit(tick))
                .cloned()
            {
                self.found.push(RunMatch {
                    by: MatchedBy::Commit.if_judged_by(&tick.facts),
                    run,
                    tick,
                });
                continue;
            }
            let Some(change) = self.change() else {
                continue;
            };
            let wide = ticks.iter().filter(|tick| self.may_lie_inside(tick));
            ticks_of_many_commits.extend(wide.map(|tick| (run.clone(), tick.clone())));
            let mut found = self.by_successive_ticks(&run, &ticks, change)?;
            if found.is_none() && runs_for_git < MAX_RUNS_FOR_GIT {
                runs_for_git += 1;
                found = self.by_asking_git(&run, &ticks, change)?;
            }
            self.found.extend(found.map(|tick| RunMatch {
                run,
                tick: tick.clone(),
                by: MatchedBy::Patch,
            }));
        }
        if self.found.is_empty() {
            self.match_inside_ticks(ticks_of_many_commits);
        }
        Ok(())
    }

    /// Whether the tick was recorded without git, with this commit's id. It then has the id as it
    /// was typed, which may be short.
    fn is_reported_commit(&self, tick: &StoredTick) -> bool {
        let is_it = |typed: &str| {
            typed.len() >= 7 && self.asked.commit.starts_with(&typed.to_ascii_lowercase())
        };
        tick.facts.git.is_none() && tick.facts.commit.as_deref().is_some_and(is_it)
    }

    /// Looks for successive ticks that together make the change, as where a run's first tick came
    /// before any work. Returns the last of them.
    fn by_successive_ticks<'t>(
        &self,
        run: &Run,
        ticks: &'t [StoredTick],
        change: ChangeId,
    ) -> Result<Option<&'t StoredTick>> {
        for (end, last) in ticks
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, tick)| tick.facts.patch().is_some())
        {
            let mut sum = ChangeId::default();
            for first in ticks[..=end].iter().rev() {
                sum = sum.then(
                    first
                        .facts
                        .patch()
                        .map(|patch| patch.change)
                        .unwrap_or_default(),
                );
                if sum == change
                    && self.have_changed_all(
                        paths(self.files()),
                        [(run, first.position, last.position)],
                    )?
                {
                    return Ok(Some(last));
                }
            }
        }
        Ok(None)
    }

    /// Asks git for the change of the run's whole branch, and for that of each tick from release
    /// 1.0, which stored no change id. This works for as long as git has their commits.
    fn by_asking_git<'t>(
        &mut self,
        run: &Run,
        ticks: &'t [StoredTick],
        change: ChangeId,
    ) -> Result<Option<&'t StoredTick>> {
        let wanted = paths(self.files());
        let has_the_same_files = |tick: &&StoredTick| {
            let files = tick.facts.git.as_ref().and_then(|git| git.files.as_deref());
            tick.facts.patch().is_none() && files.is_some_and(|files| paths(files) == wanted)
        };
        let last = ticks.iter().rfind(|tick| tick.facts.commit.is_some());
        let mut ranges: Vec<_> = last
            .into_iter()
            .filter_map(|last| Some((self.fork_point(last)?, last)))
            .collect();
        for tick in ticks
            .iter()
            .rev()
            .filter(has_the_same_files)
            .take(MAX_TICKS_FOR_GIT)
        {
            ranges.extend(lineage::base_of(self.store, run, tick)?.map(|base| (base, tick)));
        }
        for (base, tick) in ranges {
            let changes =
                tick.facts.commit.as_ref().and_then(|commit| {
                    lineage::changes_in_git(self.workspace, Some(&base), commit)
                });
            let makes_the_change = changes.is_some_and(|it| {
                paths(&it.files) == wanted && it.patch.is_some_and(|it| it.change == change)
            });
            if makes_the_change && !self.is_ancestor_of(tick) {
                self.add_the_runs_since(&base, run)?;
                return Ok(Some(tick));
            }
        }
        Ok(None)
    }

    /// Whether the commit is an ancestor of the tick's. It is then no squashed copy of the tick's
    /// work, and may have come from upstream.
    fn is_ancestor_of(&self, tick: &StoredTick) -> bool {
        let both = self
            .workspace
            .repository
            .as_ref()
            .zip(tick.facts.commit.as_ref());
        both.is_some_and(|(repository, commit)| {
            ancestry::is_ancestor(&repository.git, &self.asked.commit, commit)
        })
    }

    /// The commit at which the tick's branch left the history of the asked commit.
    fn fork_point(&self, tick: &StoredTick) -> Option<CommitId> {
        let (git, parent) = (
            &self.workspace.repository.as_ref()?.git,
            self.asked.first_parent.as_ref()?,
        );
        ancestry::merge_base(git, parent, tick.facts.commit.as_ref()?).ok()?
    }
}
