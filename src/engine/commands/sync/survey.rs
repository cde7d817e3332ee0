//! Comparing what one shard of a remote holds now with what the store remembers of it.

use std::collections::{BTreeMap, HashSet};

use super::link::RemoteLink;
use crate::host::remote::listing::{self, ShardListing};
use crate::host::remote::objects::ObjectReader;
use crate::model::error::{Error, Kind, Result};
use crate::model::formats::copies::{self, CopyState, SeenCopy, ShardNews};
use crate::model::formats::remote::{self, RemotePlace, Shard};
use crate::model::ledger::run::Run;
use crate::model::text;

pub struct ShardSurvey {
    /// The shard's files. If an issue was named, they are only those of that issue.
    pub listing: ShardListing,
    /// What has changed since the store last saw the shard. It is yet to be saved.
    pub news: ShardNews,
    /// The copies that have been checked, by their path and object.
    seen: BTreeMap<(String, String), SeenCopy>,
    /// The files and folders that do not fit the layout. The empty path stands for the whole shard.
    bad_paths: HashSet<String>,
}

/// The runs of a shard that call for a warning.
#[derive(Default)]
pub struct RunsInDoubt {
    pub forked: Vec<Run>,
    pub lost: Vec<Run>,
}

impl ShardSurvey {
    pub fn take(
        link: &RemoteLink,
        objects: &mut ObjectReader,
        shard: &Shard,
        tip: Option<&String>,
    ) -> Result<Self> {
        link.workspace.cancellation.check()?;
        let mut bad_paths = HashSet::new();
        let mut report_bad_path = |path: &str, problem: &str| {
            link.bad_files.add(shard, path, problem);
            bad_paths.insert(path.to_owned());
        };
        let listed = tip.map(|tip| {
            listing::list_shard(
                objects,
                (shard, tip),
                link.issue.as_ref(),
                &mut report_bad_path,
            )
        });
        let listing = match listed.transpose() {
            Err(error) if error.kind == Kind::Input => {
                report_bad_path("", &error.message);
                ShardListing::new()
            }
            listed => listed?.unwrap_or_default(),
        };
        let mut survey = Self {
            listing,
            news: ShardNews::of(shard, tip.cloned()),
            seen: BTreeMap::new(),
            bad_paths,
        };
        for copy in link
            .store
            .seen_copies(&link.address.id, shard, &link.path_prefix())?
        {
            let is_lost = survey.listing.get(&copy.path) != Some(&copy.object);
            if is_lost == copy.is_lost {
                survey.remember(copy);
            } else {
                survey.note(SeenCopy { is_lost, ..copy });
            }
        }
        Ok(survey)
    }

    pub fn shard(&self) -> &Shard {
        &self.news.shard
    }

    /// Adds a copy that the store already knows of.
    pub fn remember(&mut self, copy: SeenCopy) {
        self.seen
            .insert((copy.path.clone(), copy.object.clone()), copy);
    }

    /// Adds a copy that is new to the store, so that it is saved with the news.
    pub fn note(&mut self, copy: SeenCopy) {
        self.news.copies.push(copy.clone());
        self.remember(copy);
    }

    pub fn seen(&self, path: &str, object: &str) -> Option<&SeenCopy> {
        self.seen.get(&(path.to_owned(), object.to_owned()))
    }

    /// The checked copies at `place`, including those that the remote has lost.
    pub fn seen_at<'a>(
        &'a self,
        place: &'a RemotePlace,
    ) -> impl Iterator<Item = &'a SeenCopy> + Clone {
        let from_here = self
            .seen
            .range((place.stem.clone(), String::new())..)
            .map(|(_, copy)| copy);
        from_here.take_while(|copy| copy.path.starts_with(&place.stem))
    }

    /// The path and the object of each file at `place`, whether or not it has been checked.
    pub fn listed_at(&self, place: &RemotePlace) -> Vec<(String, String)> {
        let here = self
            .listing
            .range(place.stem.clone()..)
            .take_while(|(path, _)| path.starts_with(&place.stem));
        here.map(|(path, object)| (path.clone(), object.clone()))
            .collect()
    }

    /// Reserves a free path for one more copy at `place`. Nothing on a remote is ever replaced.
    pub fn claim_path(&mut self, place: &RemotePlace) -> Result<String> {
        if ["", remote::folder_of_path(&place.stem)]
            .iter()
            .any(|path| self.bad_paths.contains(*path))
        {
            return Err(Error::store(format!(
                "some runs were not pushed, because the remote's ref {} is damaged",
                self.shard().as_str()
            ))
            .hint(
                "remove the file that the warning names, as docs/reference/sharing.md shows, and push again",
            ));
        }
        let is_free =
            |path: &String| !self.listing.contains_key(path) && !self.bad_paths.contains(path);
        let first = self.listed_at(place).len() as u32 + 1;
        let path = (first..)
            .map(|serial| place.path(serial))
            .find(is_free)
            .unwrap_or_default();
        self.listing.insert(path.clone(), String::new());
        Ok(path)
    }

    /// Whether the remote has lost any copy. Runs that the store has forgotten count, since `import` may bring one back.
    pub fn has_losses(&self) -> bool {
        self.seen
            .values()
            .any(|copy| copy.is_lost && !self.news.restored.contains(&copy.uid))
    }

    /// Finds the store's runs that have forked, or that the remote has lost.
    pub fn runs_in_doubt(&self, link: &RemoteLink) -> Result<RunsInDoubt> {
        let doubted = self
            .seen
            .values()
            .filter(|copy| copy.is_lost || copy.state == CopyState::Forked);
        let mut uids: Vec<&String> = doubted.map(|copy| &copy.uid).collect();
        uids.dedup();
        let mut doubts = RunsInDoubt::default();
        for uid in uids {
            let Some(run) = link.store.run_by_uid(uid)? else {
                continue;
            };
            let place = RemotePlace::of_run(&run.head.issue, uid);
            if self
                .seen_at(&place)
                .any(|copy| copy.state == CopyState::Forked && !copy.is_lost)
            {
                doubts.forked.push(run.clone());
            }
            if copies::is_run_lost(self.seen_at(&place)) {
                doubts.lost.push(run);
            }
        }
        Ok(doubts)
    }
}

impl RunsInDoubt {
    pub fn is_empty(&self) -> bool {
        self.forked.is_empty() && self.lost.is_empty()
    }

    pub fn warn(&self, link: &RemoteLink) {
        let remote = &link.address.name;
        for run in self.forked.iter().map(describe) {
            link.run_warnings.warn(&format!(
                "{run} has forked: two machines carried it on. {remote} keeps both versions, and this machine \
                 keeps one; give --new-run to go on with the issue"
            ));
        }
        for run in self.lost.iter().map(describe) {
            link.run_warnings.warn(&format!(
                "{remote} once had {run} and has lost it. Someone may have removed it on purpose, so only `loopdb push --restore` sends it again"
            ));
        }
    }
}

pub fn describe(run: &Run) -> String {
    format!(
        "run {} of issue {}",
        text::clip(&run.head.run_id, 60),
        run.head.issue
    )
}
