//! Looking a commit up by its id, its tree, its trailers and its change.

use std::collections::{BTreeSet, HashSet};

use super::asked_commit::AskedCommit;
use crate::engine::start::find::RunStart;
use crate::engine::workspace::Workspace;
use crate::engine::{diff, lineage};
use crate::input::redact::Redactor;
use crate::model::audit::start::Start;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{ChangedFile, StoredTick};
use crate::model::patch::change_id::ChangeId;
use crate::model::queries::why::{self, MatchedBy, RunMatch};
use crate::model::time;
use crate::store::{ChangeSpan, Store};

/// How many changes git is asked for, where the ledger has no id of them.
const MAX_QUESTIONS_TO_GIT: usize = 20;
/// A run may go on for a while after the commit was made.
const SLACK: chrono::TimeDelta = chrono::TimeDelta::hours(1);

pub struct RunMatcher<'a> {
    workspace: &'a Workspace,
    store: &'a Store,
    asked: &'a AskedCommit,
    /// Any number for each run.
    found: Vec<RunMatch>,
}

fn paths(files: &[ChangedFile]) -> BTreeSet<&str> {
    files.iter().map(|file| file.path.as_str()).collect()
}

impl<'a> RunMatcher<'a> {
    pub fn new(workspace: &'a Workspace, store: &'a Store, asked: &'a AskedCommit) -> Self {
        Self { workspace, store, asked, found: Vec::new() }
    }

    /// The best match of each run, the strongest first.
    pub fn find(mut self) -> Result<Vec<RunMatch>> {
        self.by_commit_or_tree()?;
        if let Some(change) = self.change() {
            self.by_change(change)?;
        }
        if !self.is_empty() {
            self.by_trailer()?;
        }
        if self.found.is_empty() {
            self.among_nearby_runs()?;
        }
        let mut found = std::mem::take(&mut self.found);
        found.sort_by_key(|found| (found.by, std::cmp::Reverse((found.tick.facts.order, found.tick.position))));
        let (mut runs, mut best) = (HashSet::new(), Vec::new());
        for found in found.into_iter().filter(|found| runs.insert(found.run.head.uid.clone())) {
            let path = self.asked.doubtful_path.as_deref();
            if path.is_none() || self.touch(path, [(&found.run, 1, found.tick.position)])? {
                best.push(found);
            }
        }
        Ok(best)
    }

    fn files(&self) -> &'a [ChangedFile] {
        self.asked.changes.as_ref().map_or(&[], |changes| &changes.files)
    }

    /// An empty commit has its parent's tree, and none of the work.
    fn is_empty(&self) -> bool {
        self.asked.changes.is_some() && self.files().is_empty()
    }

    fn change(&self) -> Option<ChangeId> {
        Some(self.asked.changes.as_ref()?.patch.as_ref()?.change).filter(|change| *change != ChangeId::default())
    }

    fn start(&self, run: &Run) -> Result<Option<Start>> {
        Ok(RunStart::stored_in(self.store, run, false)?.map(|found| found.start))
    }

    fn by_commit_or_tree(&mut self) -> Result<()> {
        for (run, tick) in self.store.ticks_with_tree(&self.asked.facts.tree)? {
            let is_the_commit = tick.facts.commit.as_ref() == Some(&self.asked.commit);
            // A run has not written the commit at which it began.
            let start = self.start(&run)?;
            let is_at_the_start = |commit: &str| start.as_ref().is_some_and(|start| start.is_at(commit));
            if is_at_the_start(&self.asked.commit) || tick.facts.commit.as_deref().is_some_and(is_at_the_start) {
                continue;
            }
            if is_the_commit || !self.is_empty() {
                if !is_the_commit && let Some(parent) = &self.asked.first_parent {
                    self.add_the_runs_since(parent, &run)?;
                }
                let by = if is_the_commit { MatchedBy::Commit } else { MatchedBy::Tree }.if_judged_by(&tick.facts);
                self.found.push(RunMatch { run, tick, by });
            }
        }
        Ok(())
    }

    /// The commit holds all the work from `base` to a tick of `run`, so also that of the runs in between.
    fn add_the_runs_since(&mut self, base: &str, run: &Run) -> Result<()> {
        let mut between = Vec::new();
        for (run, tick) in lineage::forerunners(self.store, run)? {
            if tick.facts.commit.as_deref() == Some(base) {
                break;
            }
            let began_there = lineage::first_base(self.store, &run)?.as_deref() == Some(base)
                || self.start(&run)?.is_some_and(|start| start.is_at(base));
            between.push(RunMatch { run, tick, by: MatchedBy::Patch });
            if began_there {
                self.found.append(&mut between);
            }
        }
        Ok(())
    }

    fn by_change(&mut self, change: ChangeId) -> Result<()> {
        for span in [ChangeSpan::Tick, ChangeSpan::Run, ChangeSpan::Issue] {
            for (run, tick) in self.store.ticks_with_change(change, span)? {
                if self.start(&run)?.is_some_and(|start| start.is_at(&self.asked.commit)) {
                    continue;
                }
                let base = match span {
                    ChangeSpan::Tick => lineage::base_of(self.store, &run, &tick)?,
                    _ => lineage::first_base(self.store, &run)?,
                };
                let first = if span == ChangeSpan::Tick { tick.position } else { 1 };
                let mut legs = if span == ChangeSpan::Issue { self.summed_runs(&run)? } else { Vec::new() };
                legs.insert(0, (run, tick));
                // The id does not tell in which file a line changed.
                let spans = legs.iter().map(|(run, tick)| (run, first, tick.position));
                if self.touch(paths(self.files()), spans)? {
                    base.iter().try_for_each(|base| self.add_the_runs_since(base, &legs[0].0))?;
                    self.found.extend(legs.into_iter().map(|(run, tick)| RunMatch { run, tick, by: MatchedBy::Patch }));
                }
            }
        }
        Ok(())
    }

    /// The earlier runs whose changes are in the `issue_change` of `run`.
    fn summed_runs(&self, run: &Run) -> Result<Vec<(Run, StoredTick)>> {
        let mut runs = lineage::forerunners(self.store, run)?;
        let is_the_first =
            |(_, tick): &(Run, StoredTick)| tick.facts.patch().is_none_or(|it| it.issue_change.is_none());
        runs.truncate(runs.iter().position(is_the_first).map_or(runs.len(), |first| first + 1));
        Ok(runs)
    }

    /// Whether some runs' ticks, each from one position to another, have changed all of `wanted`.
    fn touch<'r>(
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
            stored.iter().any(|stored| *stored == today || redactor.earlier(stored).matches(&today))
        };
        Ok(wanted.into_iter().all(|path| stored.contains(path) || is_stored_redacted(path)))
    }

    fn by_trailer(&mut self) -> Result<()> {
        for uid in why::named_runs(&self.asked.message) {
            let mut is_known = false;
            for found in self.found.iter_mut().filter(|found| found.run.head.uid == uid) {
                (found.by, is_known) = (found.by.min(MatchedBy::Trailer), true);
            }
            if is_known {
                continue;
            }
            let Some(run) = self.store.run_by_uid(uid)? else {
                let uid = crate::model::text::clip(uid, 60);
                self.workspace.warn(&format!(
                    "the commit names run {uid}, which is not in the store; `loopdb fetch` may bring it"
                ));
                continue;
            };
            let tick = self.store.newest_tick_with_subject(&run, &self.asked.facts.subject)?;
            if let Some(tick) = tick.or(self.store.last_tick(&run)?) {
                self.found.push(RunMatch { run, tick, by: MatchedBy::Trailer });
            }
        }
        Ok(())
    }

    /// No index has a commit that was only reported, or the change of a tick of release 1.0.
    fn among_nearby_runs(&mut self) -> Result<()> {
        let committed_at = self.asked.facts.committed_at.as_deref().and_then(time::parse_time);
        let then = committed_at.and_then(|time| time.checked_add_signed(SLACK)).map(|time| time.timestamp_micros());
        // The orders of keel's records are negative.
        let orders: Vec<i64> = then.into_iter().chain([i64::MAX, -1]).collect();
        let mut questions = MAX_QUESTIONS_TO_GIT;
        for row in self.store.nearby_runs(&orders)? {
            for (run, tick) in self.store.ticks_told_of(row, &self.asked.commit)? {
                if tick.facts.git.is_none() {
                    self.found.push(RunMatch { by: MatchedBy::Commit.if_judged_by(&tick.facts), run, tick });
                }
            }
            if let Some(file) = self.files().first().filter(|_| questions > 0) {
                self.ask_git_about(self.store.ticks_that_changed(row, &file.path)?, &mut questions)?;
            }
        }
        Ok(())
    }

    /// `ticks` are of one run. This works for as long as git has its commits.
    fn ask_git_about(&mut self, ticks: Vec<(Run, StoredTick)>, questions: &mut usize) -> Result<()> {
        let (Some(change), Some((run, _))) = (self.change(), ticks.first().cloned()) else { return Ok(()) };
        let (store, wanted, mut ranges) = (self.store, paths(self.files()), Vec::new());
        let last = run.summary.last_commit.as_ref().map(|commit| store.newest_tick_at_commit(&run, commit));
        if let Some(last) = last.transpose()?.flatten() {
            let (first_base, start) = (lineage::first_base(store, &run)?, self.start(&run)?);
            let start = start.filter(|start| !first_base.as_ref().is_some_and(|base| start.is_at(base)));
            ranges.extend(start.map(|start| (Some(start.commit), last.clone())));
            if store.first_tick_with_a_commit(&run)?.is_some_and(|first| first.facts.patch().is_none()) {
                ranges.push((first_base, last.clone()));
                if let Some((oldest, _)) = lineage::forerunners(store, &run)?.last() {
                    ranges.push((lineage::first_base(store, oldest)?, last));
                }
            }
        }
        for (_, tick) in ticks.into_iter().filter(|(_, tick)| tick.facts.patch().is_none()) {
            if tick.facts.git.as_ref().and_then(|git| git.files.as_deref()).map(paths).as_ref() == Some(&wanted) {
                ranges.push((lineage::base_of(store, &run, &tick)?, tick));
            }
        }
        for (base, tick) in ranges.into_iter().take(*questions) {
            *questions -= 1;
            let changes =
                tick.facts.commit.as_ref().and_then(|commit| diff::ask_git(self.workspace, base.as_deref(), commit));
            if changes
                .is_some_and(|it| paths(&it.files) == wanted && it.patch.is_some_and(|patch| patch.change == change))
            {
                base.iter().try_for_each(|base| self.add_the_runs_since(base, &run))?;
                self.found.push(RunMatch { run, tick, by: MatchedBy::Patch });
                break;
            }
        }
        Ok(())
    }
}
