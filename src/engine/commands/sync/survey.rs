//! One shard as the remote has it now, beside what the store remembers of it.

use std::collections::{BTreeMap, HashSet};

use super::link::RemoteLink;
use crate::host::remote::listing::{self, ShardListing};
use crate::host::remote::objects::ObjectReader;
use crate::model::error::{Error, Kind, Result};
use crate::model::formats::remote::{self, RemotePlace, Shard};
use crate::model::ledger::copies::{self, CopyState, SeenCopy, ShardNews};
use crate::model::ledger::run::Run;
use crate::model::text;

pub struct ShardSurvey {
    /// Of the issue that was named, or of all.
    pub listing: ShardListing,
    /// What the store has yet to be told.
    pub news: ShardNews,
    /// By path and object.
    seen: BTreeMap<(String, String), SeenCopy>,
    /// Paths and folders that hold what the layout does not have. The empty path is the whole shard.
    odd_paths: HashSet<String>,
}

/// The runs of a shard that a person should hear of.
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
        let mut odd_paths = HashSet::new();
        let mut complain = |path: &str, problem: &str| {
            link.bad_files.add(shard, path, problem);
            odd_paths.insert(path.to_owned());
        };
        let listed = tip.map(|tip| {
            listing::list_shard(objects, (shard, tip), link.issue.as_ref(), &mut complain)
        });
        let listing = match listed.transpose() {
            Err(error) if error.kind == Kind::Input => {
                complain("", &error.message);
                ShardListing::new()
            }
            listed => listed?.unwrap_or_default(),
        };
        let mut survey = Self {
            listing,
            news: ShardNews::of(shard, tip.cloned()),
            seen: BTreeMap::new(),
            odd_paths,
        };
        for copy in link
            .store
            .seen_copies(&link.address.id, shard, &link.path_start())?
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

    /// Adds a copy that the store knows of already. [`Self::note`] adds one that it must be told of.
    pub fn remember(&mut self, copy: SeenCopy) {
        self.seen
            .insert((copy.path.clone(), copy.object.clone()), copy);
    }

    pub fn note(&mut self, copy: SeenCopy) {
        self.news.copies.push(copy.clone());
        self.remember(copy);
    }

    pub fn seen(&self, path: &str, object: &str) -> Option<&SeenCopy> {
        self.seen.get(&(path.to_owned(), object.to_owned()))
    }

    /// The good copies at `place`, with those that it has lost.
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

    /// Each path at `place` and its object, good or not.
    pub fn listed_at(&self, place: &RemotePlace) -> Vec<(String, String)> {
        let here = self
            .listing
            .range(place.stem.clone()..)
            .take_while(|(path, _)| path.starts_with(&place.stem));
        here.map(|(path, object)| (path.clone(), object.clone()))
            .collect()
    }

    /// A path for one more copy at `place`, which is taken from then on. Nothing on a remote is ever replaced.
    pub fn claim_path(&mut self, place: &RemotePlace) -> Result<String> {
        if ["", remote::folder_of_path(&place.stem)]
            .iter()
            .any(|path| self.odd_paths.contains(*path))
        {
            return Err(Error::store(format!(
                "the shard {} of the remote is damaged",
                self.shard().as_str()
            ))
            .hint(
                "remove from it what the warning names, as docs/reference/sharing.md shows, and push again",
            ));
        }
        let is_free =
            |path: &String| !self.listing.contains_key(path) && !self.odd_paths.contains(path);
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

    /// The forked and the lost among the runs that the store holds.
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
                "{run} has forked: two machines carried it on. {remote} keeps both sides, and this store one. \
                 Go on with --new-run"
            ));
        }
        for run in self.lost.iter().map(describe) {
            link.run_warnings.warn(&format!(
                "{remote} once had {run} and has lost it. It may have been withdrawn, so only `push --restore` sends it"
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
