//! Finding the tick that wrote one line, however the work was committed afterwards.
//!
//! Under the hook a person makes the commits. One may hold a part of a turn, or many turns and the person's own edits,
//! so no id of the commit is that of a tick. But each tick keeps its patch, and the line is looked for in those.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::asked_commit::{AskedCommit, AskedLine};
use crate::engine::lineage;
use crate::engine::workspace::Workspace;
use crate::host::ancestry;
use crate::model::error::Result;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::StoredTick;
use crate::model::patch::file_patch;
use crate::model::queries::why::RunMatch;
use crate::model::time::{self, Time};
use crate::store::Store;

/// For at most this many ticks whose patches are pruned, the patch is taken from git.
const MAX_TICKS_FOR_GIT: usize = 100;
/// A tick may be recorded a little after the commit of its work, and clocks differ.
const SLACK: chrono::TimeDelta = chrono::TimeDelta::minutes(1);

pub struct LineSearch<'a> {
    pub workspace: &'a Workspace,
    pub store: &'a Store,
    pub line: &'a AskedLine,
    /// None if the line is not committed.
    pub commit: Option<&'a AskedCommit>,
    /// The runs that match that commit as a whole.
    pub commit_matches: &'a [RunMatch],
}

/// A tick that changed the line's file.
struct CandidateTick {
    run: Run,
    tick: StoredTick,
    /// The path that the file had at that tick.
    path: String,
}

impl LineSearch<'_> {
    /// Finds the tick that added the line. If several did, it prefers one whose run matches the
    /// commit, then the one that has the most of the lines around it, and then the newest.
    pub fn find(&self) -> Result<Option<(Run, StoredTick)>> {
        let mut candidates = self.ticks_that_changed_the_file()?;
        // The likeliest ticks come first, since only so many patches are taken from git.
        candidates.sort_by_key(|it| (self.came_later(&it.tick), Reverse(it.tick.facts.order)));
        let mut calls_left = MAX_TICKS_FOR_GIT;
        let mut writers = Vec::new();
        for candidate in candidates {
            let mut patch = self.store.patch(&candidate.tick)?;
            if patch.is_none() && calls_left > 0 {
                calls_left -= 1;
                patch = self.patch_from_git(&candidate)?;
            }
            let files = file_patch::files(patch.as_deref().unwrap_or_default());
            let file = files.iter().find(|file| file.path() == candidate.path);
            if let Some(agreement) = file.and_then(|file| self.line.text.agreement_with(file)) {
                writers.push((
                    self.is_tied_to_the_commit(&candidate.run),
                    agreement,
                    candidate,
                ));
            }
        }
        writers.sort_by_key(|(is_tied, agreement, it)| {
            let is_later = self.came_later(&it.tick);
            (Reverse((*is_tied, *agreement)), is_later)
        });
        let mut writers = writers.into_iter();
        let writer =
            writers.find(|(is_tied, _, it)| *is_tied || self.may_precede_the_commit(&it.tick));
        Ok(writer.map(|(_, _, it)| (it.run, it.tick)))
    }

    /// Lists the ticks that changed the line's file. It follows the file back through the renames
    /// in the commit and in the ticks.
    fn ticks_that_changed_the_file(&self) -> Result<Vec<CandidateTick>> {
        let mut names = vec![self.line.path.clone()];
        let of_the_commit = self.commit.and_then(|commit| commit.changes.as_ref());
        let of_the_commit = of_the_commit.iter().flat_map(|changes| &changes.files);
        let moves = of_the_commit.filter(|file| file.path == self.line.path);
        names.extend(moves.filter_map(|file| file.source.clone()));

        let before_the_commit = self.latest_time().map(|time| time.timestamp_micros());
        let orders: Vec<i64> = [i64::MAX].into_iter().chain(before_the_commit).collect();
        let mut rows = self.store.nearby_runs(&orders)?;
        rows.extend(self.commit_matches.iter().filter_map(|found| found.run.row));

        let (mut candidates, mut seen) = (Vec::new(), BTreeSet::new());
        for row in rows.into_iter().filter(|row| seen.insert(*row)) {
            let paths: Vec<&str> = names.iter().map(String::as_str).collect();
            let Some((run, ticks)) = self.store.last_ticks_if_about(row, "", &paths)? else {
                continue;
            };
            for tick in ticks.into_iter().rev() {
                let files = tick
                    .facts
                    .git
                    .iter()
                    .flat_map(|git| git.files.iter().flatten());
                let Some(file) = files
                    .into_iter()
                    .find(|file| names.contains(&file.path))
                    .cloned()
                else {
                    continue;
                };
                names.extend(file.source.filter(|source| !names.contains(source)));
                candidates.push(CandidateTick {
                    run: run.clone(),
                    tick,
                    path: file.path,
                });
            }
        }
        Ok(candidates)
    }

    fn patch_from_git(&self, candidate: &CandidateTick) -> Result<Option<String>> {
        let base = lineage::base_of(self.store, &candidate.run, &candidate.tick)?;
        let commit = candidate.tick.facts.commit.as_ref();
        let changes =
            commit.and_then(|it| lineage::changes_in_git(self.workspace, base.as_deref(), it));
        let patch = changes.and_then(|changes| changes.patch);
        // The patch is only searched and never shown, so it needs no redaction.
        Ok(patch.map(|patch| patch.into_text(|header| header, |hunks| hunks)))
    }

    fn is_tied_to_the_commit(&self, run: &Run) -> bool {
        let mut matches = self.commit_matches.iter();
        matches.any(|found| found.run.head.uid == run.head.uid)
    }

    /// Whether the tick may have written the line before it was committed. A tick that already has
    /// the commit in its history only got the line from there, as by a pull. If git no longer has
    /// the tick's commit, only the times can tell.
    fn may_precede_the_commit(&self, tick: &StoredTick) -> bool {
        let Some((repository, asked)) = self.workspace.repository.as_ref().zip(self.commit) else {
            return true;
        };
        let git = &repository.git;
        let parents = tick
            .facts
            .git
            .iter()
            .flat_map(|git| git.parents.split_whitespace());
        let own = tick.facts.commit.as_deref().into_iter();
        let is_in_git = |commit: &&str| git.resolve_commit(commit).is_ok_and(|it| it.is_some());
        match own.chain(parents).find(is_in_git) {
            Some(commit) if ancestry::is_ancestor(git, &asked.commit, commit) => false,
            Some(commit) if tick.facts.commit.as_deref() == Some(commit) => true,
            _ => !self.came_later(tick),
        }
    }

    fn latest_time(&self) -> Option<Time> {
        let committed_at = self.commit?.facts.committed_at.as_deref()?;
        time::parse_time(committed_at)?.checked_add_signed(SLACK)
    }

    fn came_later(&self, tick: &StoredTick) -> bool {
        let recorded_at = tick.facts.recorded_at.as_deref().and_then(time::parse_time);
        let both = recorded_at.zip(self.latest_time());
        both.is_some_and(|(recorded_at, latest)| recorded_at > latest)
    }
}
