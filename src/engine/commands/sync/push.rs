//! `loopdb push`: adding the store's runs to a remote, and trying again if another push gets there
//! first.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use super::link::{self, RemoteLink, ShardTips};
use super::screening::Screening;
use super::survey::{RunsInDoubt, ShardSurvey};
use super::upload::{ShardUpload, Upload};
use super::withheld::Withheld;
use super::{push_evidence, push_runs};
use crate::engine::workspace::Workspace;
use crate::host::clock;
use crate::host::remote::address::Direction;
use crate::host::remote::commits::CommitWriter;
use crate::host::remote::listing;
use crate::host::remote::transport::{Rejected, Transport};
use crate::input::redact::Redactor;
use crate::model::error::Result;
use crate::model::formats::copies::KnownTips;
use crate::model::formats::remote::{EvidenceHeader, IssueHash, RemotePlace, Shard};
use crate::model::text::count;
use crate::store::Issue;

/// Each lost race means that another push succeeded. So this many simultaneous pushes to one shard
/// all get through.
const MAX_ATTEMPTS: u32 = 100;
/// If git reports a race this often although the ref has not moved, there is no race: the ref is
/// locked, or the push is refused.
const MAX_ATTEMPTS_UNMOVED: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub struct PushOptions {
    /// The issue to push. None stands for every issue.
    pub issue: Option<String>,
    /// `--remote`, which overrides the config.
    pub remote: Option<String>,
    pub evidence: bool,
    /// Whether what the remote has lost is sent again.
    pub restore: bool,
    /// Whether text that no commit holds, and the names of untracked files, may be sent.
    pub uncommitted: bool,
    pub dry_run: bool,
}

/// The outcome of a push. Each number counts runs, except for `evidence`.
#[derive(Default)]
pub struct Pushed {
    pub remote: String,
    pub pushed: u64,
    pub duplicates: u64,
    /// The runs that stay here, whole or only in their evidence: the `foreign` ones, and those in
    /// `withholdings`.
    pub withheld: u64,
    /// The runs that stay here because they came from another remote and no issue was named.
    pub foreign: u64,
    /// Each run, tick's evidence and file that must not leave this machine.
    pub withholdings: Vec<Withheld>,
    /// The runs that were not sent for another cause, which a warning gives.
    pub skipped: u64,
    pub forked: u64,
    /// How many ticks and starts had their evidence sent.
    pub evidence: u64,
}

struct Pusher<'a> {
    link: &'a RemoteLink<'a>,
    transport: Transport<'a>,
    screening: &'a Screening<'a>,
    options: &'a PushOptions,
    issue: Option<Issue>,
    result: Pushed,
    unconfirmed: Vec<UnconfirmedCommit>,
}

/// A commit whose push git reported as failed. The host may have taken it anyway, and only been too
/// slow to answer.
struct UnconfirmedCommit {
    shard: Shard,
    commit: String,
    /// How many runs, or folders of evidence, the commit adds.
    copies: u64,
}

impl Pushed {
    fn count_sent(&mut self, shard: &Shard, copies: u64) {
        match shard.month() {
            Some(_) => self.evidence += copies,
            None => self.pushed += copies,
        }
    }
}

/// What the store could send, by shard.
struct Offers {
    run_count: u64,
    /// The uids of the runs that the remote is not known to have. A shard with no such run is
    /// listed too, since it may have lost runs.
    runs: BTreeMap<Shard, Vec<String>>,
    evidence: BTreeMap<Shard, Vec<(RemotePlace, EvidenceHeader)>>,
    known: BTreeMap<Shard, KnownTips>,
}

pub fn push(workspace: &Workspace, options: &PushOptions) -> Result<Pushed> {
    let address = link::find_remote(workspace, options.remote.as_deref(), Direction::Pushing)?;
    let store = workspace.store()?;
    let issue = workspace.issue_if_named(&store, options.issue.as_deref())?;
    let link = RemoteLink::open(
        workspace,
        store,
        address,
        issue.as_ref().map(|issue| issue.key.as_str()),
    )?;
    let result = Pushed {
        remote: link.address.name.clone(),
        ..Pushed::default()
    };
    let rules = workspace.config()?.redaction;
    let must_be_committed_in = workspace
        .repository
        .as_ref()
        .filter(|_| !options.uncommitted);
    let screening = Screening::new(
        &link.store,
        &workspace.store_folder,
        Redactor::new(&rules),
        must_be_committed_in,
    );
    let pusher = Pusher {
        link: &link,
        transport: link.transport()?,
        screening: &screening,
        options,
        issue,
        result,
        unconfirmed: Vec::new(),
    };
    pusher.push_until_accepted()
}

/// Waits before the next attempt. The longest pause starts from the time that an attempt `took`, and
/// doubles each time. The pause is random, so that two pushes do not collide again.
fn pause_after_a_race(attempt: u32, took: Duration) {
    let longest = took.saturating_mul(1 << attempt.min(6)).min(LONGEST_PAUSE);
    std::thread::sleep(clock::jitter(longest));
}

impl<'a> Pusher<'a> {
    /// Makes attempts until the remote takes one, or it is clear that the remote refuses them.
    fn push_until_accepted(mut self) -> Result<Pushed> {
        let mut last_rejection: Option<(Rejected, ShardTips)> = None;
        let mut unmoved = 0;
        for attempt in 1.. {
            let (started, offers) = (Instant::now(), self.offers()?);
            let shards = offers.runs.keys().chain(offers.evidence.keys());
            let patterns: Vec<_> = shards.map(Shard::pattern).collect();
            let tips = self.link.download(&self.transport, &patterns)?;
            if let Some((rejected, old_tips)) = last_rejection {
                // Hosts word a lost race in many ways. A ref that has moved is sure proof of one.
                let has_moved = rejected
                    .shards
                    .iter()
                    .any(|shard| tips.get(shard) != old_tips.get(shard));
                unmoved = if has_moved { 0 } else { unmoved + 1 };
                let is_refused =
                    !has_moved && (!rejected.sounds_like_a_race || unmoved == MAX_ATTEMPTS_UNMOVED);
                if is_refused || attempt > MAX_ATTEMPTS {
                    return Err(link::without_secrets(rejected.error));
                }
            }
            self.count_late_arrivals(&tips);
            let Some(rejected) = self.attempt(&offers, &tips)? else {
                break;
            };
            tracing::debug!(
                attempt,
                shards = rejected.shards.len(),
                "the push was rejected"
            );
            if rejected.sounds_like_a_race {
                pause_after_a_race(attempt, started.elapsed());
            }
            last_rejection = Some((rejected, tips));
        }
        Ok(self.result)
    }

    fn offers(&self) -> Result<Offers> {
        let RemoteLink {
            store,
            address,
            issue: named,
            ..
        } = self.link;
        let _snapshot = store.snapshot()?;
        let known = store.seen_shards(&address.id)?;
        let mut runs: BTreeMap<Shard, Vec<String>> = match named {
            Some(issue) => [(issue.ledger_shard(), Vec::new())].into(),
            None => known
                .keys()
                .filter(|shard| shard.month().is_none())
                .map(|shard| (shard.clone(), Vec::new()))
                .collect(),
        };
        store.each_unsent_run(&address.id, self.issue.as_ref(), |issue, uid| {
            runs.entry(IssueHash::of(issue).ledger_shard())
                .or_default()
                .push(uid);
        })?;
        let mut evidence: BTreeMap<Shard, Vec<_>> = BTreeMap::new();
        if self.options.evidence {
            store.each_kept_evidence(self.issue.as_ref(), |place, header| {
                evidence
                    .entry(place.shard.clone())
                    .or_default()
                    .push((place, header));
            })?;
        }
        Ok(Offers {
            run_count: store.count_runs(self.issue.as_ref())?,
            runs,
            evidence,
            known,
        })
    }

    /// Counts what an earlier attempt did send, although git reported a failure. The next attempt
    /// would otherwise count it as already there.
    fn count_late_arrivals(&mut self, tips: &ShardTips) {
        let cache = &self.link.cache;
        let has_arrived = |sent: &mut UnconfirmedCommit| {
            tips.get(&sent.shard)
                .is_some_and(|tip| cache.leads_to(tip, &sent.commit))
        };
        for arrived in self.unconfirmed.extract_if(.., has_arrived) {
            self.result.count_sent(&arrived.shard, arrived.copies);
        }
    }

    /// Sends what the remote lacks, and notes in the store what arrived. Returns the rejection, if
    /// git refused any shard.
    fn attempt(&mut self, offers: &Offers, tips: &ShardTips) -> Result<Option<Rejected>> {
        let (link, mut upload) = (self.link, self.prepare(offers, tips)?);
        let commits = upload
            .commits
            .take()
            .map(CommitWriter::finish)
            .transpose()?
            .unwrap_or_default();
        let updates: Vec<_> = commits
            .iter()
            .map(|(shard, commit)| (shard.clone(), Some(commit.clone())))
            .collect();
        let rejected = if updates.is_empty() {
            None
        } else {
            self.transport.update(&updates)?
        };
        let (mut all_news, mut all_doubts) = (Vec::new(), Vec::new());
        for ShardUpload {
            mut news,
            sent,
            doubts,
        } in std::mem::take(&mut upload.shards)
        {
            let (shard, copies) = (news.shard.clone(), sent.len() as u64);
            let commit = commits
                .iter()
                .find(|(own, _)| *own == shard)
                .map(|(_, commit)| commit);
            // The same files on the same tip make the same commit, which must be counted only once.
            self.unconfirmed
                .retain(|earlier| Some(&earlier.commit) != commit);
            if rejected
                .as_ref()
                .is_some_and(|rejected| rejected.shards.contains(&shard))
            {
                news.restored.clear();
                news.leave_open();
                self.unconfirmed
                    .extend(commit.cloned().map(|commit| UnconfirmedCommit {
                        shard,
                        commit,
                        copies,
                    }));
            } else {
                self.result.count_sent(&shard, copies);
                if let Some(commit) = commit {
                    let listing = listing::list_shard(
                        &mut upload.objects,
                        (&shard, commit),
                        link.issue.as_ref(),
                        &mut |_, _| {},
                    )?;
                    news.tip = Some(commit.clone());
                    news.copies
                        .extend(sent.into_iter().filter_map(|copy| copy.found_in(&listing)));
                }
            }
            all_news.push(news);
            all_doubts.push(doubts);
        }
        if !self.options.dry_run && !all_news.is_empty() {
            match link.issue {
                Some(_) => link.store.save_news(&link.address.id, &all_news)?,
                None => link
                    .store
                    .save_news_and_marks(&link.address.id, &all_news)?,
            }
        }
        if rejected.is_none() {
            self.conclude(offers, upload, &all_doubts)?;
        }
        Ok(rejected)
    }

    /// Compares each shard with the store, and writes the commits that add what it lacks.
    fn prepare(&self, offers: &Offers, tips: &ShardTips) -> Result<Upload<'a>> {
        let link = self.link;
        let _snapshot = link.store.snapshot()?;
        let mut upload = Upload::new(
            link,
            self.screening,
            self.options.restore,
            self.options.dry_run,
        );
        for (shard, unsent) in &offers.runs {
            let (tip, known) = (tips.get(shard), offers.known.get(shard));
            let was_intact = known.map_or(tip.is_none(), |known| known.is_intact_at(tip));
            if !was_intact || !unsent.is_empty() {
                let mut survey = ShardSurvey::take(link, &mut upload.objects, shard, tip)?;
                survey.news.is_settled =
                    known.map_or(tip.is_none(), |known| known.is_settled_at(tip));
                // A survey of one issue says nothing about the other issues in its shard.
                survey.news.is_intact = was_intact || link.issue.is_none();
                push_runs::add_shard(&mut upload, survey, unsent)?;
            }
        }
        for (shard, kept) in &offers.evidence {
            let survey = ShardSurvey::take(link, &mut upload.objects, shard, tips.get(shard))?;
            push_evidence::add_shard(&mut upload, survey, kept)?;
        }
        Ok(upload)
    }

    /// Gives the warnings and fills in the counts, after the last attempt.
    fn conclude(&mut self, offers: &Offers, upload: Upload, doubts: &[RunsInDoubt]) -> Result<()> {
        let (link, result) = (self.link, &mut self.result);
        doubts.iter().for_each(|doubts| doubts.warn(link));
        for (month, &sets) in &upload.lost_evidence {
            let (remote, lost) = (&link.address.name, count(sets, "set"));
            link.workspace.warn(&format!(
                "{remote} no longer has {lost} of logs and diffs from {month}. Someone has pruned or removed \
                 them there, so they were not sent again; `loopdb push --restore` sends them"
            ));
        }
        let held_back = upload.held_back.len() as u64;
        result.forked = doubts.iter().map(|doubts| doubts.forked.len() as u64).sum();
        result.foreign = upload.foreign.len() as u64;
        result.withholdings = self.screening.withheld();
        let private = result
            .withholdings
            .iter()
            .map(|withheld| withheld.uid.clone());
        let withheld: HashSet<String> = private.chain(upload.foreign).collect();
        result.skipped = upload.held_back.difference(&withheld).count() as u64;
        result.withheld = withheld.len() as u64;
        result.duplicates = offers.run_count.saturating_sub(result.pushed + held_back);
        upload.damaged_shard.map_or(Ok(()), Err)
    }
}
