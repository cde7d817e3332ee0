//! Merging the remote's new runs into the store, one shard at a time. Another thread reads and
//! checks the files, so that this one can spend its time in SQLite.

use std::collections::{BTreeSet, HashSet};

use super::incoming::{Incoming, ListedBlob, ShardReader};
use super::link::{RemoteLink, ShardTips};
use super::survey::{self, ShardSurvey};
use crate::engine::origins::ArrivingOrigins;
use crate::host::remote::objects::ObjectReader;
use crate::host::threads;
use crate::input::remote_files::CheckedRun;
use crate::model::error::Result;
use crate::model::formats::archive::Entry;
use crate::model::formats::copies::CopyState;
use crate::model::formats::remote::{IssueHash, Shard};
use crate::model::ledger::run::Run;
use crate::render::phrases::shell_word;
use crate::store::{ArrivingCopy, Merged, Merger};

struct LedgerFetch<'a> {
    link: &'a RemoteLink<'a>,
    origins: ArrivingOrigins,
    /// The key of the issue that the merger has open, in lower case.
    open_issue: Option<String>,
    /// The uids of the runs in the current shard that were added or got more ticks.
    grown: HashSet<String>,
    /// The unfinished runs that this store was recording for the issues of the current shard.
    own_runs: Vec<Run>,
    merged: Merged,
    /// How many runs were counted as imported or as forked. The others are duplicates.
    counted: u64,
}

/// Merges every shard that has changed. The `broken` shards could not be downloaded, so their runs
/// are not reported as lost.
pub fn merge(link: &RemoteLink, tips: &ShardTips, broken: &[Shard]) -> Result<Merged> {
    let (store, remote) = (&link.store, &link.address.id);
    let only = link.issue.as_ref().map(IssueHash::ledger_shard);
    let known = store.seen_shards(remote)?;
    let is_wanted =
        |shard: &&Shard| shard.month().is_none() && only.as_ref().is_none_or(|only| only == *shard);
    let shards: BTreeSet<&Shard> = tips.keys().chain(known.keys()).filter(is_wanted).collect();
    let mut fetch = LedgerFetch {
        link,
        origins: ArrivingOrigins::default(),
        open_issue: None,
        grown: HashSet::new(),
        own_runs: Vec::new(),
        merged: Merged::default(),
        counted: 0,
    };
    let (mut objects, mut merger) = (ObjectReader::new(&link.cache), Merger::new(store)?);
    for shard in shards.into_iter().filter(|shard| !broken.contains(shard)) {
        let tip = tips.get(shard);
        let is_settled = known
            .get(shard)
            .is_some_and(|known| known.is_settled_at(tip));
        if is_settled && only.is_none() {
            continue;
        }
        let bad_before = link.bad_files.count();
        let mut survey = ShardSurvey::take(link, &mut objects, shard, tip)?;
        merger = fetch.merge_shard(merger, &mut objects, &mut survey)?;
        let has_bad_files = link.bad_files.count() > bad_before;
        // A missing run may be in a bad file. It is not noted as a gap then, so that `verify` keeps
        // reporting it.
        if !has_bad_files {
            for run in &merger.note_gaps(remote, shard, &link.path_prefix())? {
                fetch.warn_of_a_gap(run);
            }
        }
        let is_in_order = fetch.conclude(&survey)? && !survey.has_losses() && !has_bad_files;
        survey.news.is_settled = is_in_order && (only.is_none() || is_settled);
        merger = merger.save_news(remote, &survey.news)?;
    }
    merger.finish()?;
    fetch
        .origins
        .warn_of_others(link.workspace, &link.address.name);
    let shared = store.count_shared_runs(remote, only.as_ref(), &link.path_prefix())?;
    Ok(Merged {
        duplicates: shared.saturating_sub(fetch.counted),
        ..fetch.merged
    })
}

impl LedgerFetch<'_> {
    fn merge_shard<'s>(
        &mut self,
        merger: Merger<'s>,
        objects: &mut ObjectReader,
        survey: &mut ShardSurvey,
    ) -> Result<Merger<'s>> {
        let (listing, shard) = (std::mem::take(&mut survey.listing), survey.shard().clone());
        let mut files: Vec<ListedBlob> = Vec::new();
        for (path, object) in &listing {
            if self.must_read(survey, path, object)? {
                files.push((path, object));
            }
        }
        // The survey's findings are saved first. Saved later, they would overwrite the state of a
        // copy that is read again.
        let merger = merger.save_news(&self.link.address.id, &survey.news)?;
        survey.news.copies.clear();
        let reader = ShardReader::new(objects, &shard, self.link.now);
        threads::fold_ahead(
            |send| reader.read(&files, send),
            merger,
            |merger, item| self.add(merger, survey, item),
        )
    }

    fn must_read(&self, survey: &ShardSurvey, path: &str, object: &str) -> Result<bool> {
        let Some(seen) = survey.seen(path, object) else {
            return Ok(true);
        };
        Ok(match (seen.state, &self.link.issue) {
            (CopyState::Ahead, _) | (CopyState::Declined, Some(_)) => true,
            // A fetch that names the issue brings back the runs that were forgotten here.
            (_, Some(_)) => self.link.store.run_by_uid(&seen.uid)?.is_none(),
            (_, None) => false,
        })
    }

    fn add<'s>(
        &mut self,
        mut merger: Merger<'s>,
        survey: &mut ShardSurvey,
        item: &mut Incoming,
    ) -> Result<Merger<'s>> {
        let link = self.link;
        link.workspace.cancellation.check()?;
        let ((path, object), run, last_tick) = match item {
            Incoming::Run {
                file,
                run,
                last_tick,
            } => (*file, run, *last_tick),
            Incoming::Bad { path, problem } => {
                link.bad_files.add(survey.shard(), path, problem);
                return merger.release_lock_between_batches();
            }
            Incoming::Pause => return merger.release_lock_between_batches(),
        };
        let CheckedRun { copy, entries } = &mut **run;
        let ours = link.store.run_by_uid(&copy.head.uid)?;
        if let Some(ours) =
            ours.filter(|ours| !ours.head.issue.eq_ignore_ascii_case(&copy.head.issue))
        {
            link.bad_files.add(
                survey.shard(),
                path,
                &format!("its uid is that of {}", survey::describe(&ours)),
            );
            return merger.release_lock_between_batches();
        }
        self.origins.add(copy.head.repository.as_deref());
        let issue = Some(copy.head.issue.to_ascii_lowercase());
        if self.open_issue != issue {
            self.own_runs
                .extend(self.own_unfinished_run(&copy.head.issue)?);
            merger = merger.add_entry(&mut Entry::Issue {
                key: copy.head.issue.clone(),
                last_tick,
            })?;
            self.open_issue = issue;
        }
        let (remote, shard, revives) = (&link.address.id, survey.shard(), link.issue.is_some());
        let arriving = ArrivingCopy {
            remote,
            shard,
            path,
            object,
            copy,
            revives,
        };
        let (merger, outcome) = merger.add_copy(&arriving, entries)?;
        if outcome.has_grown {
            self.grown.insert(copy.head.uid.clone());
        }
        survey.remember(outcome.seen);
        Ok(merger)
    }

    fn newest_run(&self, issue: &str) -> Result<Option<Run>> {
        let store = &self.link.store;
        store
            .issue(issue)?
            .map_or(Ok(None), |issue| store.newest_run(&issue, None))
    }

    /// The run that the issue's next tick would join, unless it has ended or was fetched from
    /// another machine.
    fn own_unfinished_run(&self, issue: &str) -> Result<Option<Run>> {
        match self
            .newest_run(issue)?
            .filter(|run| !run.has_ended() && !run.is_done() && !run.is_imported())
        {
            Some(run) if !self.link.store.was_fetched(&run)? => Ok(Some(run)),
            _ => Ok(None),
        }
    }

    fn warn_of_overtaken_runs(&mut self) -> Result<()> {
        for own in std::mem::take(&mut self.own_runs) {
            let is_a_rival = |newest: &Run| {
                newest.head.uid != own.head.uid
                    && newest.head.previous_uid.as_ref() != Some(&own.head.uid)
            };
            if let Some(newest) = self.newest_run(&own.head.issue)?.filter(is_a_rival) {
                self.link.run_warnings.warn(&format!(
                    "{} is newer than your unfinished one, so the next iteration joins it; \
                     give --run-id {} to go on with yours",
                    survey::describe(&newest),
                    shell_word(&own.head.run_id)
                ));
            }
        }
        Ok(())
    }

    fn warn_of_a_gap(&self, follower: &Run) {
        let (remote, run) = (&self.link.address.name, survey::describe(follower));
        self.link.run_warnings.warn(&format!(
            "{remote} lacks the run before {run}, so the issue's history has a gap; someone may have removed that run"
        ));
    }

    /// Counts the shard's runs, and warns of those that have forked or were lost. Returns true if
    /// there are none such.
    fn conclude(&mut self, survey: &ShardSurvey) -> Result<bool> {
        let doubts = survey.runs_in_doubt(self.link)?;
        doubts.warn(self.link);
        self.warn_of_overtaken_runs()?;
        let mut counted = std::mem::take(&mut self.grown);
        self.merged.imported += counted.len() as u64;
        self.merged.diverged += doubts.forked.len() as u64;
        counted.extend(doubts.forked.iter().map(|run| run.head.uid.clone()));
        self.counted += counted.len() as u64;
        Ok(doubts.is_empty())
    }
}
