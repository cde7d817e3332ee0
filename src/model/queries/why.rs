//! The answer of `loopdb why`: which runs a commit or a line came from.

use std::collections::BTreeSet;

use crate::model::commit::CommitId;
use crate::model::ledger::commit_message::RUN_TRAILER;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::model::signals::SignalKind;

/// A message with more trailers than this is looked up by its first ones.
const MAX_TRAILERS: usize = 1000;

/// How a commit was matched to a run. The variants are ordered from strongest to weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum MatchedBy {
    Commit,
    Tree,
    Trailer,
    Patch,
    /// The tick added the line that was asked about.
    Line,
}

pub struct RunMatch {
    pub run: Run,
    pub tick: StoredTick,
    pub by: MatchedBy,
}

pub struct Provenance {
    /// The commit, or None for a line that is not committed yet.
    pub commit: Option<CommitId>,
    pub subject: String,
    /// The best match in each run, the strongest first.
    pub matches: Vec<RunMatch>,
    pub is_of_a_line: bool,
    /// The number of the tick that added that line. If it was found, its run is the only match.
    pub line_tick: Option<i64>,
    /// The ids of those of the matching ticks' reasons that later work has ended.
    pub ended_reasons: BTreeSet<String>,
}

impl MatchedBy {
    pub fn means_the_gates_saw_the_tree(self) -> bool {
        self <= Self::Tree
    }

    /// Weakens a match by commit or tree to a match by patch, unless the gates of `tick` really
    /// judged that tree.
    pub fn if_judged_by(self, tick: &Tick) -> Self {
        let is_dirty = tick.git.as_ref().is_some_and(|git| git.dirty == Some(true))
            || tick
                .signals
                .iter()
                .any(|signal| signal.kind == SignalKind::DirtyTree);
        // keel's ledger gives the status without the gates.
        let has_judged = tick.status.is_some() || !tick.gates.is_empty();
        if has_judged && !is_dirty {
            self
        } else {
            Self::Patch
        }
    }
}

/// The uids in the `Loop-Run` trailers of a commit's message. A squash quotes the messages of its
/// commits, so a trailer may be indented or in a list.
pub fn named_runs(message: &str) -> Vec<&str> {
    let trailers = message.lines().filter_map(|line| {
        line.trim_start_matches([' ', '\t', '*', '-'])
            .split_once(':')
    });
    let ours = trailers.filter(|(key, _)| key.eq_ignore_ascii_case(RUN_TRAILER));
    let mut uids: Vec<&str> = ours.map(|(_, uid)| uid.trim()).take(MAX_TRAILERS).collect();
    uids.sort_unstable();
    uids.dedup();
    uids
}
