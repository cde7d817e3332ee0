//! The reasons that stand against a tree, and who has accepted them.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::audit::verdict::Reason;

/// A person's word that a reason need not stop the merge.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Accepted {
    pub by: String,
    pub why: String,
    pub at: String,
}

/// The acceptances of some findings, by the findings' ids.
pub type AcceptedById = BTreeMap<String, Accepted>;

/// A reason as it stands against one tree.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenReason {
    /// It differs from the stored reason's id if the lines were edited after they were found.
    pub id: String,
    /// Its `place` says where the lines are in that tree, and quotes them as far as git still has them.
    pub reason: Reason,
    pub accepted: Option<Accepted>,
    /// The tick that found it, if that is not the tick that judged this tree.
    pub found_earlier: Option<FoundAt>,
}

/// The tick at which a reason was found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FoundAt {
    pub issue: String,
    pub tick: i64,
}

impl OpenReason {
    /// A finding of the tick that judged `tree`, with its acceptance if `accepted` has one.
    pub fn of(reason: &Reason, tree: Option<&str>, accepted: &AcceptedById) -> Self {
        let id = reason.id(tree);
        Self {
            accepted: accepted.get(&id).cloned(),
            id,
            reason: reason.clone(),
            found_earlier: None,
        }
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
