//! The copies of runs that a remote holds, and how they compare with the store's own.

use std::collections::{BTreeMap, HashSet};

use strum::{EnumString, IntoStaticStr};

use crate::model::audit::start_record::StoredStart;
use crate::model::error::Result;
use crate::model::formats::remote::{EvidenceHeader, RemotePlace, Shard};
use crate::model::hash::Sha256;
use crate::model::ledger::run::{Run, RunHead};
use crate::model::ledger::tick::StoredTick;

/// How a remote's copy of a run compares with the store's.
#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum CopyState {
    /// The store has all that the copy has.
    Held,
    /// The copy has ticks that the store has not merged yet.
    Ahead,
    /// The copy and the store each have a tick that the other lacks.
    Forked,
    /// The run was forgotten in this store, so the copy is not merged.
    Declined,
}

/// A run as it was read from a remote's file, after that file was checked.
pub struct RunCopy {
    pub head: RunHead,
    /// The head's digest, then each tick's.
    pub digests: Vec<Sha256>,
    /// The number that the run's last tick had in the store that sent it, or 0 if it has no tick.
    pub last_number: i64,
}

/// What the store remembers of a valid file on a remote. The file holds a run, or a tick's
/// evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct SeenCopy {
    pub path: String,
    /// The id of the git object that holds the content.
    pub object: String,
    pub uid: String,
    /// For a run, the position of its last tick. For evidence, the position of its tick.
    pub position: i64,
    /// The digest at that position.
    pub digest: Sha256,
    pub state: CopyState,
    /// True if the remote no longer has the file.
    pub is_lost: bool,
}

/// What a push or a fetch has learnt of one shard.
pub struct ShardNews {
    pub shard: Shard,
    /// The commit that the shard is at, or None if the remote does not have the shard.
    pub tip: Option<String>,
    /// True if all of the shard's files are merged and none calls for a warning. They then need not
    /// be listed again until the tip moves.
    pub is_settled: bool,
    /// True if the shard has lost nothing and has no known fork. A push then need not look for
    /// either until the tip moves.
    pub is_intact: bool,
    /// The copies that are new or have changed.
    pub copies: Vec<SeenCopy>,
    /// The uids of the runs that the remote had lost, and now has again.
    pub restored: HashSet<String>,
}

/// The commits at which a shard was last found to be settled, and intact. [`ShardNews`] explains
/// both.
pub struct KnownTips {
    pub settled: Option<String>,
    pub intact: Option<String>,
}

/// A tick or a start in this store, to which evidence on a remote can belong.
pub struct EvidenceSlot {
    pub header: EvidenceHeader,
    pub run: Run,
    pub owner: EvidenceOwner,
    /// When the tick was recorded, or for a head's start when the run began. It is None for a keel
    /// record, which has no times.
    pub stamp: Option<String>,
    /// Whether the store has that evidence.
    pub is_kept: bool,
}

pub enum EvidenceOwner {
    Tick(Box<StoredTick>),
    Start(StoredStart),
}

impl EvidenceSlot {
    pub fn place(&self) -> Option<RemotePlace> {
        RemotePlace::of_evidence(&self.run.head.issue, &self.header, self.stamp.as_deref()?)
    }

    pub fn seen_at(&self, path: &str, object: &str) -> SeenCopy {
        let EvidenceHeader {
            uid,
            position,
            digest,
            ..
        } = self.header.clone();
        let (path, object) = (path.to_owned(), object.to_owned());
        SeenCopy {
            path,
            object,
            uid,
            position,
            digest,
            state: CopyState::Held,
            is_lost: false,
        }
    }
}

impl SeenCopy {
    /// This copy, with the object id that `objects` has for its path. Returns None if the path is
    /// not there.
    pub fn found_in(self, objects: &BTreeMap<String, String>) -> Option<Self> {
        Some(Self {
            object: objects.get(&self.path)?.clone(),
            ..self
        })
    }
}

impl ShardNews {
    pub fn of(shard: &Shard, tip: Option<String>) -> Self {
        let (copies, restored) = (Vec::new(), HashSet::new());
        Self {
            shard: shard.clone(),
            tip,
            is_settled: false,
            is_intact: false,
            copies,
            restored,
        }
    }

    /// Makes the next push or fetch look at the shard again.
    pub fn leave_open(&mut self) {
        self.is_settled = false;
        self.is_intact = false;
    }
}

impl KnownTips {
    pub fn is_settled_at(&self, tip: Option<&String>) -> bool {
        tip.is_some() && self.settled.as_ref() == tip
    }

    pub fn is_intact_at(&self, tip: Option<&String>) -> bool {
        self.is_settled_at(tip) || tip.is_some() && self.intact.as_ref() == tip
    }
}

impl RunCopy {
    pub fn tick_count(&self) -> i64 {
        self.digests.len() as i64 - 1
    }

    pub fn place(&self) -> RemotePlace {
        RemotePlace::of_run(&self.head.issue, &self.head.uid)
    }

    /// Compares this copy with `ours`. `our_digest_at` returns the digest of our tick at a given
    /// position.
    pub fn state(
        &self,
        ours: &Run,
        our_digest_at: impl FnOnce(i64) -> Result<Option<Sha256>>,
    ) -> Result<CopyState> {
        let shared = self.tick_count().min(ours.summary.tick_count);
        // Until a run has a tick its head may be replaced, so only ticks can fork.
        let agrees = shared == 0 || our_digest_at(shared)? == Some(self.digests[shared as usize]);
        Ok(if !agrees {
            CopyState::Forked
        } else if self.tick_count() > shared {
            CopyState::Ahead
        } else {
            CopyState::Held
        })
    }

    pub fn seen_at(&self, path: &str, object: &str, state: CopyState) -> SeenCopy {
        let position = self.tick_count();
        let (uid, digest) = (self.head.uid.clone(), self.digests[position as usize]);
        SeenCopy {
            path: path.to_owned(),
            object: object.to_owned(),
            uid,
            position,
            digest,
            state,
            is_lost: false,
        }
    }
}

/// Whether a remote has lost ticks of a run, given all `copies` of that run that it was seen to
/// have. That is so if the longest copy is among the lost ones.
pub fn is_run_lost<'a>(copies: impl Iterator<Item = &'a SeenCopy> + Clone) -> bool {
    let ours = copies.filter(|copy| copy.state != CopyState::Forked);
    let longest = |is_lost| {
        ours.clone()
            .filter(|copy| copy.is_lost == is_lost)
            .map(|copy| copy.position)
            .max()
    };
    longest(true) > longest(false)
}
