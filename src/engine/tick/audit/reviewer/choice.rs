//! Which reviewer reads a green.

use crate::engine::start::{config, stored};
use crate::engine::tick::prepare::Prepared;
use crate::engine::tick::request::TickRequest;
use crate::engine::workspace::CONFIG_NAME;
use crate::model::audit::rules::AuditRules;
use crate::model::audit::start::Start;
use crate::model::error::{Error, Result};
use crate::store::Store;

/// Whether the command line or the start asks for a reviewer. The config as the work has left it has no say.
pub fn is_asked_for(request: &TickRequest, start: &Start) -> bool {
    request.plan.options.audit.reviewer.is_some() || start.rules.reviewer.is_some()
}

/// Gives the reviewer's name or command, for a start at which one [is asked for](is_asked_for).
///
/// A start may have been fetched or imported, so the ledger alone must never name a command that is run. A config of
/// this repository has to name it too.
pub fn reviewer<'a>(
    request: &TickRequest<'a>,
    prepared: &Prepared,
    start: &'a Start,
) -> Result<&'a str> {
    let (plan, audit) = (request.plan, &request.plan.options.audit);
    if let Some(reviewer) = &audit.reviewer {
        return Ok(reviewer);
    }
    let names_it = |rules: &AuditRules| rules.reviewer == start.rules.reviewer;
    let noted_here = audit.noted_start.as_ref().map(|noted| &noted.start.rules);
    let is_trusted = plan.audit_rules.iter().chain(noted_here).any(names_it)
        || rules_at(request, start).as_ref().is_some_and(names_it)
            && !was_fetched(request, prepared, start)?;
    let reviewer = start.rules.reviewer.as_deref().filter(|_| is_trusted);
    reviewer.ok_or_else(|| {
        Error::input(format!(
            "the run's start names a reviewer that this repository's {CONFIG_NAME} does not, so it was not called; \
             name one with --reviewer"
        ))
    })
}

/// The rules in the config of the start's commit.
fn rules_at(request: &TickRequest, start: &Start) -> Option<AuditRules> {
    let workspace = request.plan.workspace;
    let (git, path) = (
        &workspace.repository.as_ref()?.git,
        workspace.config_in_git()?,
    );
    config::config_at(workspace, git, &start.commit, &path)
        .ok()??
        .audit
}

/// Whoever pushed a start chose its commit, and with that the config in it.
fn was_fetched(request: &TickRequest, prepared: &Prepared, start: &Start) -> Result<bool> {
    let state = &prepared.state;
    let earlier_run = state
        .newest
        .as_ref()
        .filter(|_| start.inherited_from.is_some());
    let Some(run) = state.run().or(earlier_run) else {
        return Ok(false);
    };
    let ask = |store: &Store| stored::was_fetched(store, run, &start.commit);
    Ok(request.plan.workspace.read_store_if_any(ask)? == Some(true))
}
