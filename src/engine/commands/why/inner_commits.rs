//! Matching a commit on which no tick was recorded, because the agent made another commit before
//! the iteration ended.

use super::matcher::{RunMatcher, paths};
use crate::engine::lineage;
use crate::host::upstream;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{GitFacts, StoredTick};
use crate::model::patch::commit_span::{CommitSpan, SpanCommit};
use crate::model::queries::why::{MatchedBy, RunMatch};
use crate::model::time;

/// git is asked about at most this many ticks, and this many commits of each.
const MAX_TICKS: usize = 20;
const MAX_COMMITS: usize = 10;

fn commit_time(git: &GitFacts) -> Option<i64> {
    Some(time::parse_time(git.committed_at.as_deref()?)?.timestamp())
}

impl RunMatcher<'_> {
    /// Whether the tick may include the asked commit: it spans more than one commit, and changes
    /// one of that commit's files.
    pub(super) fn may_lie_inside(&self, tick: &StoredTick) -> bool {
        let (Some(git), Some(patch)) = (&tick.facts.git, tick.facts.patch()) else {
            return false;
        };
        let wanted = paths(self.files());
        let mut touched = git
            .files
            .iter()
            .flatten()
            .flat_map(|file| file.source.iter().chain([&file.path]));
        patch
            .base
            .as_deref()
            .is_some_and(|base| base != git.parents)
            && touched.any(|path| wanted.contains(&**path))
    }

    /// Looks for the commit inside those of `ticks` that are nearest to it in time.
    pub(super) fn match_inside_ticks(&mut self, mut ticks: Vec<(Run, StoredTick)>) {
        let asked_at = commit_time(&self.asked.facts).unwrap_or_default();
        ticks.sort_by_key(|(_, tick)| {
            tick.facts
                .git
                .as_ref()
                .and_then(commit_time)
                .map(|at| at.abs_diff(asked_at))
        });
        for (run, tick) in ticks.into_iter().take(MAX_TICKS) {
            if self.lies_inside(&tick) == Some(true) {
                self.found.push(RunMatch {
                    run,
                    tick,
                    by: MatchedBy::Patch,
                });
            }
        }
    }

    /// Whether the commit is one of the tick's own, and did not come from upstream. None if git
    /// cannot tell.
    fn lies_inside(&self, tick: &StoredTick) -> Option<bool> {
        let (repository, patch) = (self.workspace.repository.as_ref()?, tick.facts.patch()?);
        let (base, commit) = (patch.base.as_ref()?, tick.facts.commit.as_ref()?);
        let span = upstream::span(&repository.git, base, commit)?;
        let Some(inner) = self.itself_or_its_original(&span) else {
            return Some(false);
        };
        let brought_in = lineage::changes_in_git(self.workspace, Some(base), commit)?
            .patch?
            .change
            .without(patch.change);
        // The branches have moved since the tick. So each place where upstream may have ended is tried, until one
        // gives the change that the tick recorded as brought in.
        let plainly_upstream = span.upstream(&[]);
        let ends = span
            .gained
            .iter()
            .filter(|end| span.is_new_work(&end.id, &plainly_upstream));
        let candidates =
            std::iter::once(span.upstream(&[])).chain(ends.map(|end| span.upstream(&[&end.id])));
        let mut candidates = candidates
            .take(MAX_COMMITS)
            .filter(|candidate| span.is_new_work(&inner.id, candidate));
        let warn = &self.workspace.warnings;
        Some(candidates.any(|candidate| {
            upstream::change_of(repository, base, &candidate, warn) == Some(brought_in)
        }))
    }

    /// Finds the asked commit in `span`, or the commit that it is a copy of. A rebase or a
    /// cherry-pick keeps a commit's subject and its change.
    fn itself_or_its_original<'s>(&self, span: &'s CommitSpan) -> Option<&'s SpanCommit> {
        let makes_the_change = |inner: &&SpanCommit| {
            let changes = lineage::changes_in_git(
                self.workspace,
                inner.parents.first().map(String::as_str),
                &inner.id,
            );
            changes.is_some_and(|it| {
                paths(&it.files) == paths(self.files())
                    && it.patch.map(|patch| patch.change) == self.change()
            })
        };
        let namesakes = span
            .gained
            .iter()
            .filter(|inner| inner.subject == self.asked.facts.subject);
        let itself = span
            .gained
            .iter()
            .find(|inner| inner.id == *self.asked.commit);
        itself.or_else(|| namesakes.take(MAX_COMMITS).find(makes_the_change))
    }
}
