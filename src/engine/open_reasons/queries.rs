//! The questions that commands ask about open reasons: which are open in a commit, at a tick, or
//! for an issue.

use std::collections::HashSet;

use super::tracker::{AskedTree, ReasonTracker};
use crate::engine::start::stored::start_of;
use crate::engine::workspace::Workspace;
use crate::host::ancestry;
use crate::host::git::{Git, is_object_id};
use crate::input::redact::Redactor;
use crate::model::audit::finding_print::FindingPrint;
use crate::model::audit::fingerprints::ChangePresence;
use crate::model::audit::standing;
use crate::model::audit::waivers::AllowedKinds;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::findings::open::{FoundAt, OpenReason};
use crate::model::findings::place::Place;
use crate::model::findings::verdict::Audit;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::store::{Issue, Store};

pub struct OpenQuery<'a> {
    /// The issue whose work the tree is.
    pub issue: Option<&'a Issue>,
    /// The full id of a commit or a snapshot.
    pub commit: &'a str,
    pub trust: Trust,
}

/// Whose acceptances count.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// Every acceptance in the store counts, including those that were fetched or imported.
    WholeLedger,
    /// Only the acceptances that were made in this store count.
    ThisStore,
}

/// The reasons that are open in the query's commit, the worst first, including those that were
/// accepted.
///
/// If `judged` is a tick of the same tree, its own reasons are among them. If git lacks the commit,
/// the answer is what that tick recorded.
pub fn of_tick(
    workspace: &Workspace,
    store: &Store,
    query: &OpenQuery,
    judged: Option<(&Run, &Tick)>,
) -> Result<Vec<OpenReason>> {
    let Some((git, tree)) = tree_of(workspace, query.commit) else {
        let its_tick = judged.filter(|(_, tick)| tick.commit.as_deref() == Some(query.commit));
        return its_tick.map_or(Ok(Vec::new()), |(_, tick)| {
            as_recorded(store, tick, query.trust)
        });
    };
    let its_tick = judged.map(|(_, tick)| tick);
    let its_tick = its_tick.filter(|tick| tick.tree() == Some(&tree));
    let branch = match its_tick.and_then(|tick| tick.git.as_ref()) {
        Some(facts) => facts.branch.clone(),
        None => ancestry::current_branch(git),
    };
    let asked = AskedTree {
        commit: CommitId::new(query.commit),
        tree,
        issue: query.issue.map(|issue| issue.key.clone()),
        branch,
    };
    let tracker = ReasonTracker::new(git, asked);
    let earlier = tracker.candidates(store, query.issue, false)?;
    let in_this_store: HashSet<String> = earlier.iter().map(|it| it.reason.id(None)).collect();

    let mut reasons = Vec::new();
    if let Some(audit) = its_tick.and_then(|tick| tick.audit_or_refused()) {
        reasons = unmerged_reasons_of(&audit, &tracker)?;
        // The tick may have come from another store, without the issue in which those reasons were found.
        let carried = audit.checks.still_open.iter();
        let unknown = carried.filter(|it| !in_this_store.contains(&it.first_id));
        reasons.extend(unknown.map(OpenReason::from));
    }
    // If the start cannot be read, no kind of reason is allowed. `verify` reports the damage.
    let start = judged.and_then(|(run, _)| start_of(store, run).ok());
    let rules = start.flatten().map(|start| start.rules).unwrap_or_default();
    let allowed = AllowedKinds::new(&rules, workspace.config_in_git());
    let followed = tracker.still_open(earlier)?.into_iter();
    let carried = followed.map(|followed| followed.open);
    let carried = carried.filter(|open| !allowed.cover(&open.reason));

    let mut reasons = standing::joined(reasons, carried);
    let places = reasons.iter_mut().filter_map(|it| it.reason.place.as_mut());
    redact_as_configured(workspace, places);
    with_acceptances(store, reasons, Some(&tracker.asked.tree), query.trust)
}

/// The audit's own reasons with their lines, except those that the remote's default branch has.
fn unmerged_reasons_of(audit: &Audit, tracker: &ReasonTracker) -> Result<Vec<OpenReason>> {
    let mut reasons = Vec::new();
    for reason in &audit.reasons {
        if let Some(print) = reason.stored_place.as_ref().and_then(FindingPrint::of)
            && tracker.has_been_merged(&print, reason.kind, ChangePresence::Unchanged)?
        {
            continue;
        }
        let mut open = OpenReason::of(reason, Some(&tracker.asked.tree), &Default::default());
        open.reason.place = tracker.place_of(reason, audit.start.as_deref())?;
        reasons.push(open);
    }
    Ok(reasons)
}

/// The reasons that are open at the issue's newest tick. They are still listed after the work was
/// merged.
pub fn of_issue(workspace: &Workspace, store: &Store, issue: &Issue) -> Result<Vec<OpenReason>> {
    let Some((run, newest)) = store.newest_tick(issue)? else {
        return Ok(Vec::new());
    };
    let query = OpenQuery {
        issue: Some(issue),
        commit: newest.facts.commit.as_deref().unwrap_or_default(),
        trust: Trust::WholeLedger,
    };
    let in_the_tree = of_tick(workspace, store, &query, Some((&run, &newest.facts)))?;
    let is_audited = newest.facts.audit_or_refused().is_some();
    if !is_audited && tree_of(workspace, query.commit).is_some() {
        return Ok(in_the_tree);
    }
    Ok(standing::joined(in_the_tree, as_recorded_for(store, &run)?))
}

/// The reasons that were open at a tick, read from the ledger alone. They come without their lines.
pub fn as_recorded(store: &Store, tick: &Tick, trust: Trust) -> Result<Vec<OpenReason>> {
    with_acceptances(store, standing::recorded_at(tick), tick.tree(), trust)
}

/// The reasons that were open at the end of a run, read from the ledger alone. If the run ended
/// red, they are those of the green before it that name a place.
pub fn as_recorded_for(store: &Store, run: &Run) -> Result<Vec<OpenReason>> {
    let Some(audited) = store.tick_with_open_reasons(run)? else {
        return Ok(Vec::new());
    };
    if audited.facts.digest == run.summary.digest {
        return as_recorded(store, &audited.facts, Trust::WholeLedger);
    }
    let mut reasons = standing::recorded_at(&audited.facts);
    reasons.retain(|open| open.reason.path_and_line().is_some());
    let found_at = FoundAt {
        issue: run.head.issue.clone(),
        tick: audited.number,
        iteration: audited.facts.iteration,
    };
    for reason in &mut reasons {
        reason.found_earlier.get_or_insert_with(|| found_at.clone());
    }
    with_acceptances(
        store,
        reasons,
        tree_at_the_end(store, run)?.as_deref(),
        Trust::WholeLedger,
    )
}

fn tree_at_the_end(store: &Store, run: &Run) -> Result<Option<String>> {
    let last = store.last_tick(run)?;
    Ok(last.and_then(|tick| tick.facts.tree().map(str::to_owned)))
}

/// Looks up who has accepted each of the reasons that are open in `tree`.
pub fn with_acceptances(
    store: &Store,
    mut reasons: Vec<OpenReason>,
    tree: Option<&str>,
    trust: Trust,
) -> Result<Vec<OpenReason>> {
    for reason in &mut reasons {
        reason.accepted = store.acceptance_of(&reason.id, tree, trust == Trust::ThisStore)?;
    }
    Ok(reasons)
}

/// Adds the lines from git to the reasons of a stored tick, as far as git still has them.
pub fn quote_lines(workspace: &Workspace, tick: &mut Tick) -> Result<()> {
    let (Some(commit), Some(audit)) = (tick.commit.clone(), &mut tick.audit) else {
        return Ok(());
    };
    if audit.reasons.iter().all(|it| it.stored_place.is_none()) {
        return Ok(());
    }
    let Some((git, tree)) = tree_of(workspace, &commit) else {
        return Ok(());
    };
    let asked = AskedTree {
        commit,
        tree,
        issue: None,
        branch: None,
    };
    let tracker = ReasonTracker::new(git, asked);
    for reason in &mut audit.reasons {
        reason.place = tracker.place_of(reason, audit.start.as_deref())?;
    }
    let places = audit.reasons.iter_mut().filter_map(|it| it.place.as_mut());
    redact_as_configured(workspace, places);
    Ok(())
}

/// The id of the commit's tree, with the git that knows it. None if git lacks the commit.
fn tree_of<'a>(workspace: &'a Workspace, commit: &str) -> Option<(&'a Git, String)> {
    let repository = workspace.repository.as_ref();
    let git = &repository.filter(|_| is_object_id(commit))?.git;
    let tree = format!("{commit}^{{tree}}");
    Some((
        git,
        git.text(&["rev-parse", "--verify", "--quiet", &tree])
            .ok()?,
    ))
}

fn redact_as_configured<'a>(workspace: &Workspace, places: impl Iterator<Item = &'a mut Place>) {
    let mut places = places.peekable();
    if places.peek().is_none() {
        return;
    }
    match workspace.config() {
        Ok(config) => {
            let redactor = Redactor::new(&config.redaction);
            places.for_each(|place| redact_lines(place, &redactor));
        }
        // Without the config's redaction rules the lines could show a secret, so they are left out.
        Err(_) => places.for_each(|place| (place.before, place.after) = Default::default()),
    }
}

/// Redacts the lines of a place. They are joined first, because a private key spans several lines.
pub fn redact_lines(place: &mut Place, redactor: &Redactor) {
    for lines in [&mut place.before, &mut place.after] {
        let clean = redactor.uncounted().clean(&lines.join("\n"));
        *lines = clean.lines().map(str::to_owned).collect();
    }
}
