//! The reasons that stand against a tree, each with its acceptance.

use crate::engine::workspace::Workspace;
use crate::model::audit::open::{Accepted, AcceptedById, OpenReason};
use crate::model::error::Result;
use crate::store::{Issue, Store};

pub struct OpenQuery<'a> {
    /// The issue whose newest tick is asked for the reasons that name no change.
    pub issue: Option<&'a Issue>,
    /// The full id of a commit or a snapshot.
    pub commit: &'a str,
    pub trust: Trust,
}

/// Whose word counts that a reason is settled.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// Whatever the store holds, fetched or not.
    WholeLedger,
    /// Only what was recorded in this store.
    ThisStore,
}

/// The reasons that stand against the tree of a commit, the worst first. Those that were accepted are among them.
pub fn of_tree(_: &Workspace, store: &Store, query: &OpenQuery) -> Result<Vec<OpenReason>> {
    let newest = query.issue.map(|issue| store.newest_tick(issue));
    let Some((_, tick)) = newest.transpose()?.flatten() else {
        return Ok(Vec::new());
    };
    let (mut open, tick) = (Vec::new(), tick.facts);
    let audit = tick.audit();
    let audit = audit.filter(|_| tick.commit.as_deref() == Some(query.commit));
    for reason in audit.iter().flat_map(|audit| &audit.reasons) {
        let mut reason = OpenReason::of(reason, tick.tree(), &AcceptedById::new());
        reason.accepted = acceptance_of(store, &reason.id, query.trust)?;
        open.push(reason);
    }
    Ok(open)
}

/// [`of_tree`] for the commit of the issue's newest tick.
pub fn of_issue(workspace: &Workspace, store: &Store, issue: &Issue) -> Result<Vec<OpenReason>> {
    let newest = store.newest_tick(issue)?;
    let Some(commit) = newest.and_then(|(_, tick)| tick.facts.commit) else {
        return Ok(Vec::new());
    };
    let query = OpenQuery {
        issue: Some(issue),
        commit: &commit,
        trust: Trust::WholeLedger,
    };
    of_tree(workspace, store, &query)
}

fn acceptance_of(store: &Store, id: &str, trust: Trust) -> Result<Option<Accepted>> {
    store.acceptance_of(id, trust == Trust::ThisStore)
}
