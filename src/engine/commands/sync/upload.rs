//! The state of one attempt at a push, which is built up shard by shard.

use std::collections::{BTreeMap, HashSet};

use super::link::RemoteLink;
use super::screening::Screening;
use super::survey::{RunsInDoubt, ShardSurvey};
use crate::host::remote::commits::CommitWriter;
use crate::host::remote::objects::ObjectReader;
use crate::model::error::{Error, Result};
use crate::model::formats::copies::{SeenCopy, ShardNews};
use crate::model::formats::remote::RemotePlace;

pub struct Upload<'a> {
    pub link: &'a RemoteLink<'a>,
    pub screening: &'a Screening<'a>,
    pub objects: ObjectReader<'a>,
    /// Writes the commits that are to be pushed. None in a dry run.
    pub commits: Option<CommitWriter<'a>>,
    /// Whether what the remote has lost is sent again.
    pub restore: bool,
    pub shards: Vec<ShardUpload>,
    /// The uids of the runs that the remote lacks and will not get. Their evidence stays here too.
    pub held_back: HashSet<String>,
    /// The uids of the runs that stay here, or whose evidence does, because some of it came from another remote.
    pub foreign: HashSet<String>,
    /// For each month, how many ticks' and starts' evidence the remote has lost and will not get
    /// again.
    pub lost_evidence: BTreeMap<String, u64>,
    /// The error about a shard that nothing can be added to.
    pub damaged_shard: Option<Error>,
}

pub struct ShardUpload {
    pub news: ShardNews,
    /// The copies that the push adds. Their objects are filled in once they are committed.
    pub sent: Vec<SeenCopy>,
    pub doubts: RunsInDoubt,
}

impl<'a> Upload<'a> {
    pub fn new(
        link: &'a RemoteLink<'a>,
        screening: &'a Screening<'a>,
        restore: bool,
        dry_run: bool,
    ) -> Self {
        Self {
            link,
            screening,
            objects: ObjectReader::new(&link.cache),
            commits: (!dry_run).then(|| CommitWriter::new(&link.cache, link.now)),
            restore,
            shards: Vec::new(),
            held_back: HashSet::new(),
            foreign: HashSet::new(),
            lost_evidence: BTreeMap::new(),
            damaged_shard: None,
        }
    }

    /// Reserves a path, or gives None if the shard is damaged. The error is kept for the end, so
    /// that the other shards are still pushed.
    pub fn claim_path(&mut self, survey: &mut ShardSurvey, place: &RemotePlace) -> Option<String> {
        match survey.claim_path(place) {
            Ok(path) => Some(path),
            Err(error) => {
                self.damaged_shard = Some(error);
                None
            }
        }
    }

    /// Whether the run came from another remote, and so stays here unless its issue is named. That
    /// remote may be more private than this one.
    pub fn is_foreign(&mut self, uid: &str) -> Result<bool> {
        let RemoteLink {
            issue,
            store,
            address,
            ..
        } = self.link;
        let is_foreign = issue.is_none() && store.came_from_elsewhere(uid, &address.id)?;
        if is_foreign {
            self.foreign.insert(uid.to_owned());
        }
        Ok(is_foreign)
    }
}
