//! The reasons that stand against a tree, and who has accepted them.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::commit::CommitId;
use crate::model::findings::checks::CarriedReason;
use crate::model::findings::place::Place;
use crate::model::findings::private_text::public_form;
use crate::model::findings::verdict::{Reason, ReasonKind, Verdict};

/// A person's statement that a reason need not stop the merge.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Accepted {
    pub by: String,
    pub why: String,
    pub at: String,
}

/// The acceptances of some findings, by the findings' ids.
pub type AcceptedById = BTreeMap<String, Accepted>;

/// A reason that applies to one tree, whether it was found in that tree or in an earlier one.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenReason {
    /// The reason's id in this tree. It differs from the stored id if the lines were edited after
    /// they were found.
    pub id: String,
    /// The reason itself. Its `place` says where the lines are in this tree, and quotes them if git
    /// still has them.
    pub reason: Reason,
    pub accepted: Option<Accepted>,
    /// Where the reason was found, if an earlier tick found it.
    pub found_earlier: Option<FoundAt>,
}

/// The tick at which a reason was found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FoundAt {
    pub issue: String,
    pub tick: i64,
    /// None if the tick is a step, or if this store knows it only from a later tick's list of open reasons.
    #[serde(skip)]
    pub iteration: Option<i64>,
}

impl std::fmt::Display for FoundAt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "found at tick {} of issue {}", self.tick, self.issue)
    }
}

impl OpenReason {
    /// Wraps a reason of the tick that judged `tree`, and looks up its acceptance in `accepted`.
    pub fn of(reason: &Reason, tree: Option<&str>, accepted: &AcceptedById) -> Self {
        let id = reason.id(tree);
        Self {
            accepted: accepted.get(&id).cloned(),
            id,
            reason: reason.clone(),
            found_earlier: None,
        }
    }

    /// A key that is equal for two records of the same reason. The id alone is not enough: the same
    /// change to two tests of the same name in different files has one id.
    pub fn identity(&self) -> (String, Option<String>) {
        let path = self.reason.path_and_line().map(|(path, _)| path.to_owned());
        (self.id.clone(), path)
    }
}

/// Shows the reason as `kind: detail [id]`.
impl std::fmt::Display for OpenReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.reason.kind, self.reason.detail)?;
        if let Some(found) = &self.found_earlier {
            write!(f, " ({found})")?;
        }
        write!(f, " [{}]", self.id)
    }
}

impl Serialize for OpenReason {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (reason, (path, line)) = (&self.reason, self.reason.path_and_line().unzip());
        let mut object = serde_json::json!({
            "kind": reason.kind,
            "verdict": reason.verdict,
            "detail": reason.detail,
            "id": self.id,
            "path": path,
            "line": line,
            "accepted": self.accepted,
        });
        if let Some(found) = &self.found_earlier {
            object["found_at"] = serde_json::json!(found);
        }
        object.serialize(serializer)
    }
}

/// A stored reason that has a place, with the tick that found it.
#[derive(Clone, Debug)]
pub struct EarlierReason {
    pub reason: Reason,
    pub found_at: FoundAt,
    /// That tick's order among all ticks.
    pub order: i64,
    pub commit: CommitId,
    pub tree: String,
    pub branch: Option<String>,
    pub start: Option<CommitId>,
    /// The tree of a later audit that repeated the check and found nothing.
    pub cleared_in: Option<String>,
}

impl EarlierReason {
    /// Whether a later audit has cleared the reason for `tree`. An audit of a different tree cannot
    /// clear it for the very tree in which it was found.
    pub fn is_cleared_for(&self, tree: &str) -> bool {
        let cleared_in = self.cleared_in.as_deref();
        cleared_in.is_some_and(|cleared_in| cleared_in == tree || self.tree != tree)
    }

    pub fn as_it_was_found(&self) -> OpenReason {
        OpenReason {
            found_earlier: Some(self.found_at.clone()),
            ..OpenReason::of(&self.reason, None, &AcceptedById::new())
        }
    }
}

impl CarriedReason {
    pub fn new(open: &OpenReason, earlier: &EarlierReason) -> Self {
        let (path, line) = open.reason.path_and_line().unwrap_or_default();
        Self {
            id: open.id.clone(),
            first_id: earlier.reason.id(None),
            kind: open.reason.kind.to_string(),
            verdict: open.reason.verdict.to_string(),
            detail: public_form(&open.reason.detail),
            path: path.to_owned(),
            line,
            issue: earlier.found_at.issue.clone(),
            tick: earlier.found_at.tick,
        }
    }
}

impl From<&CarriedReason> for OpenReason {
    fn from(carried: &CarriedReason) -> Self {
        // A kind or a verdict that cannot be read must still count against the tree.
        let kind = ReasonKind::from_stored(&carried.kind).unwrap_or(ReasonKind::NotExamined);
        let reason = Reason {
            verdict: Verdict::from_stored(&carried.verdict).unwrap_or(Verdict::Suspect),
            ..Reason::new(kind, &carried.detail)
        };
        Self {
            id: carried.id.clone(),
            reason: reason.at(Place::in_file(&carried.path, carried.line)),
            accepted: None,
            found_earlier: Some(FoundAt {
                issue: carried.issue.clone(),
                tick: carried.tick,
                iteration: None,
            }),
        }
    }
}
