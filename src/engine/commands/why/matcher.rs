//! Looking a commit up in the store's indexes: by its id, its tree, its trailers and its change.

use std::collections::{BTreeSet, HashSet};

use super::asked_commit::AskedCommit;
use crate::engine::lineage;
use crate::engine::start::stored::start_of;
use crate::engine::workspace::Workspace;
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::patch::change_id::ChangeId;
use crate::model::patch::changed_file::ChangedFile;
use crate::model::queries::why::{self, MatchedBy, RunMatch};
use crate::model::text;
use crate::store::{ChangeSpan, Store};

pub struct RunMatcher<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) store: &'a Store,
    pub(super) asked: &'a AskedCommit,
    /// The matches so far. One run may have several.
    pub(super) found: Vec<RunMatch>,
}

pub(super) fn paths(files: &[ChangedFile]) -> BTreeSet<&str> {
    files.iter().map(|file| file.path.as_str()).collect()
}

impl<'a> RunMatcher<'a> {
    pub fn new(workspace: &'a Workspace, store: &'a Store, asked: &'a AskedCommit) -> Self {
        Self {
            workspace,
            store,
            asked,
            found: Vec::new(),
        }
    }

    /// Returns the best match of each run, the strongest first.
    pub fn find(mut self) -> Result<Vec<RunMatch>> {
        self.by_commit_or_tree()?;
        if let Some(change) = self.change() {
            self.by_change(change)?;
        }
        if !self.is_empty_commit() {
            self.by_trailer()?;
        }
        if self.found.is_empty() {
            self.among_nearby_runs()?;
        }
        let mut found = std::mem::take(&mut self.found);
        found.sort_by_key(|found| {
            (
                found.by,
                std::cmp::Reverse((found.tick.facts.order, found.tick.position)),
            )
        });
        let (mut runs, mut best) = (HashSet::new(), Vec::new());
        for found in found
            .into_iter()
            .filter(|found| runs.insert(found.run.head.uid.clone()))
        {
            let path = self.asked.doubtful_path.as_deref();
            if path.is_none()
                || self.have_changed_all(path, [(&found.run, 1, found.tick.position)])?
            {
                best.push(found);
            }
        }
        Ok(best)
    }

    pub(super) fn files(&self) -> &'a [ChangedFile] {
        self.asked
            .changes
            .as_ref()
            .map_or(&[], |changes| &changes.files)
    }

    /// An empty commit has its parent's tree, so it must not match the run that wrote that tree.
    fn is_empty_commit(&self) -> bool {
        self.asked.changes.is_some() && self.files().is_empty()
    }

    pub(super) fn change(&self) -> Option<ChangeId> {
        Some(self.asked.changes.as_ref()?.patch.as_ref()?.change)
            .filter(|change| *change != ChangeId::default())
    }

    pub(super) fn began_at(&self, run: &Run, commit: &str) -> Result<bool> {
        Ok(start_of(self.store, run)?.is_some_and(|start| start.is_at(commit)))
    }

    fn by_commit_or_tree(&mut self) -> Result<()> {
        for (run, tick) in self.store.ticks_with_tree(&self.asked.facts.tree)? {
            let is_the_commit = tick.facts.commit.as_ref() == Some(&self.asked.commit);
            // A run has not written the commit at which it began.
            let start = start_of(self.store, &run)?;
            let is_at_the_start =
                |commit: &str| start.as_ref().is_some_and(|start| start.is_at(commit));
            if is_at_the_start(&self.asked.commit)
                || tick.facts.commit.as_deref().is_some_and(is_at_the_start)
            {
                continue;
            }
            if is_the_commit || !(self.is_empty_commit() || self.was_only_merged_by(&tick)) {
                if !is_the_commit && let Some(parent) = &self.asked.first_parent {
                    self.add_the_runs_since(parent, &run)?;
                }
                let by = if is_the_commit {
                    MatchedBy::Commit
                } else {
                    MatchedBy::Tree
                };
                let by = by.if_judged_by(&tick.facts);
                self.found.push(RunMatch { run, tick, by });
            }
        }
        Ok(())
    }

    /// Whether the tick has the commit's tree only because it merged that commit, and added no work
    /// of its own.
    fn was_only_merged_by(&self, tick: &StoredTick) -> bool {
        let mut merged = tick
            .facts
            .git
            .iter()
            .flat_map(|git| git.parents.split_whitespace().skip(1));
        merged.any(|parent| parent == &*self.asked.commit)
            && tick
                .facts
                .patch()
                .is_some_and(|patch| patch.change == ChangeId::default())
    }

    /// Adds the runs between `base` and `run` as matches. The commit holds all the work from `base`
    /// to a tick of `run`, and so holds theirs too.
    pub(super) fn add_the_runs_since(&mut self, base: &str, run: &Run) -> Result<()> {
        let mut between = Vec::new();
        for (run, tick) in lineage::predecessors(self.store, run)? {
            if tick.facts.commit.as_deref() == Some(base) {
                break;
            }
            let began_there = lineage::first_base(self.store, &run)?.as_deref() == Some(base)
                || self.began_at(&run, base)?;
            between.push(RunMatch {
                run,
                tick,
                by: MatchedBy::Patch,
            });
            if began_there {
                self.found.append(&mut between);
            }
        }
        Ok(())
    }

    fn by_change(&mut self, change: ChangeId) -> Result<()> {
        for span in [ChangeSpan::Tick, ChangeSpan::Run, ChangeSpan::Issue] {
            for (run, tick) in self.store.ticks_with_change(change, span)? {
                if self.began_at(&run, &self.asked.commit)? {
                    continue;
                }
                let base = match span {
                    ChangeSpan::Tick => lineage::base_of(self.store, &run, &tick)?,
                    _ => lineage::first_base(self.store, &run)?,
                };
                let first = if span == ChangeSpan::Tick {
                    tick.position
                } else {
                    1
                };
                let mut runs = if span == ChangeSpan::Issue {
                    self.runs_in_the_issue_change(&run)?
                } else {
                    Vec::new()
                };
                runs.insert(0, (run, tick));
                // A change id does not cover the paths, so those are compared separately.
                let spans = runs.iter().map(|(run, tick)| (run, first, tick.position));
                if self.have_changed_all(paths(self.files()), spans)? {
                    if let Some(base) = &base {
                        self.add_the_runs_since(base, &runs[0].0)?;
                    }
                    self.found
                        .extend(runs.into_iter().map(|(run, tick)| RunMatch {
                            run,
                            tick,
                            by: MatchedBy::Patch,
                        }));
                }
            }
        }
        Ok(())
    }

    /// The earlier runs whose changes are in the `issue_change` of `run`.
    fn runs_in_the_issue_change(&self, run: &Run) -> Result<Vec<(Run, StoredTick)>> {
        let mut runs = lineage::predecessors(self.store, run)?;
        let is_the_first = |(_, tick): &(Run, StoredTick)| {
            tick.facts
                .patch()
                .is_none_or(|it| it.issue_change.is_none())
        };
        runs.truncate(
            runs.iter()
                .position(is_the_first)
                .map_or(runs.len(), |first| first + 1),
        );
        Ok(runs)
    }

    /// Whether every `wanted` path was changed by a tick in `spans`. Each span is a run with the
    /// positions of its first and last tick.
    pub(super) fn have_changed_all<'r>(
        &self,
        wanted: impl IntoIterator<Item = &'r str>,
        spans: impl IntoIterator<Item = (&'r Run, i64, i64)>,
    ) -> Result<bool> {
        let (mut stored, redactor) = (HashSet::new(), Redactor::default());
        for (run, first, last) in spans {
            stored.extend(self.store.changed_paths(run, (first, last))?);
        }
        let is_stored_redacted = |path: &str| {
            let today = redactor.clean(path);
            stored
                .iter()
                .any(|stored| *stored == today || redactor.earlier(stored).matches(&today))
        };
        Ok(wanted
            .into_iter()
            .all(|path| stored.contains(path) || is_stored_redacted(path)))
    }

    fn by_trailer(&mut self) -> Result<()> {
        for uid in why::named_runs(&self.asked.message) {
            let mut is_known = false;
            for found in self
                .found
                .iter_mut()
                .filter(|found| found.run.head.uid == uid)
            {
                found.by = found.by.min(MatchedBy::Trailer);
                is_known = true;
            }
            if is_known {
                continue;
            }
            let Some(run) = self.store.run_by_uid(uid)? else {
                let uid = text::clip(uid, 60);
                self.workspace.warn(&format!(
                    "the commit names run {uid}, which is not in the store; `loopdb fetch` may bring it"
                ));
                continue;
            };
            let tick = self
                .store
                .newest_tick_with_subject(&run, &self.asked.facts.subject)?;
            if let Some(tick) = tick.or(self.store.last_tick(&run)?) {
                self.found.push(RunMatch {
                    run,
                    tick,
                    by: MatchedBy::Trailer,
                });
            }
        }
        Ok(())
    }
}
