//! Adding a remote's evidence to the ticks that the store has without it.

use std::collections::BTreeSet;

use super::evidence_check::OfferedEvidence;
use super::link::{RemoteLink, ShardTips};
use super::survey::ShardSurvey;
use crate::host::remote::objects::ObjectReader;
use crate::input::remote_files::EvidenceLines;
use crate::model::error::Result;
use crate::model::formats::copies::EvidenceOwner;
use crate::model::formats::remote::{ROWS_SERIES, Shard};
use crate::model::text::count;

struct EvidenceFetch<'a> {
    link: &'a RemoteLink<'a>,
    objects: ObjectReader<'a>,
    max_bytes: Option<i64>,
    joined: u64,
    /// How many ticks' and starts' evidence the store had no room for.
    left_out: u64,
    /// The shard, path and object of each start's output. These are added last.
    waiting_starts: Vec<(Shard, String, String)>,
}

/// Returns the number of ticks and starts that gained their evidence.
pub fn join(
    link: &RemoteLink,
    tips: &ShardTips,
    is_downloaded: &dyn Fn(&Shard) -> bool,
) -> Result<u64> {
    let seen = link.store.seen_shards(&link.address.id)?;
    let is_wanted = |shard: &&Shard| shard.month().is_some() && is_downloaded(shard);
    let shards: BTreeSet<&Shard> = tips.keys().chain(seen.keys()).filter(is_wanted).collect();
    let (objects, max_bytes) = (
        ObjectReader::new(&link.cache),
        link.workspace.bounds()?.byte_limit(),
    );
    let mut fetch = EvidenceFetch {
        link,
        objects,
        max_bytes,
        joined: 0,
        left_out: 0,
        waiting_starts: Vec::new(),
    };
    // The newest month comes first, in case there is no room for all.
    for shard in shards.into_iter().rev() {
        let survey = ShardSurvey::take(link, &mut fetch.objects, shard, tips.get(shard))?;
        warn_of_losses(link, &survey);
        if !survey.news.copies.is_empty() {
            link.store
                .save_news(&link.address.id, std::slice::from_ref(&survey.news))?;
        }
        for (path, object) in &survey.listing {
            // Evidence that was pruned here is not fetched again, unless its issue is named.
            if link.issue.is_some() || survey.seen(path, object).is_none() {
                fetch.take(shard, (path, object), false)?;
            }
        }
    }
    // A start's output is pruned with its tick, so it can only be added after that tick's evidence.
    for (shard, path, object) in std::mem::take(&mut fetch.waiting_starts) {
        fetch.take(&shard, (&path, &object), true)?;
    }
    if fetch.left_out > 0 {
        let left_out = count(fetch.left_out, "set");
        link.workspace.warn(&format!(
            "{left_out} of logs and diffs could not be fetched, because the store has reached outputs.max_bytes; raise that in loop.json, or run `loopdb prune`"
        ));
    }
    Ok(fetch.joined)
}

fn warn_of_losses(link: &RemoteLink, survey: &ShardSurvey) {
    let lost = survey
        .news
        .copies
        .iter()
        .filter(|copy| copy.is_lost)
        .count();
    if lost > 0 {
        let (remote, lost) = (&link.address.name, count(lost, "set"));
        let month = survey.shard().month().unwrap_or_default();
        link.workspace.warn(&format!(
            "{remote} no longer has {lost} of logs and diffs from {month}; someone has pruned or removed them there"
        ));
    }
}

impl EvidenceFetch<'_> {
    fn take(
        &mut self,
        shard: &Shard,
        (path, object): (&str, &str),
        takes_starts: bool,
    ) -> Result<()> {
        let link = self.link;
        link.workspace.cancellation.check()?;
        let opened = OfferedEvidence::open(link, &mut self.objects, shard, (path, object));
        let Some(Some(offered)) = link.bad_files.skip_if_bad(shard, path, opened)? else {
            return Ok(());
        };
        if matches!(offered.slot.owner, EvidenceOwner::Start(_)) && !takes_starts {
            self.waiting_starts
                .push((shard.clone(), path.to_owned(), object.to_owned()));
            return Ok(());
        }
        if let Some(limit) = self.max_bytes
            && !offered.slot.is_kept
            && link.store.evidence_on_disk()? >= limit
        {
            self.left_out += 1;
            return Ok(());
        }
        let checked = offered.check(&mut self.objects);
        let Some(files) = link.bad_files.skip_if_bad(shard, path, checked)? else {
            return Ok(());
        };
        let mut lines = EvidenceLines::open(offered.parts.read(&mut self.objects, ROWS_SERIES))?;
        let seen = offered.slot.seen_at(path, object);
        let writer = link.store.lock()?;
        self.joined += u64::from(writer.join_evidence(
            (&link.address.id, shard, &seen),
            files,
            &mut || lines.read(),
        )?);
        Ok(())
    }
}
