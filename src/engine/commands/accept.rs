//! `loopdb accept`: listing the reasons that a person can accept, and recording those that they
//! choose.

use crate::engine::acceptances::{self, NewAcceptance};
use crate::engine::lookup::named_tick;
use crate::engine::open_reasons::{self, OpenQuery, Trust};
use crate::engine::reviewer_words;
use crate::engine::workspace::Workspace;
use crate::host::ancestry;
use crate::model::error::{Error, Result};
use crate::model::findings::finding_id;
use crate::model::findings::open::{Accepted, OpenReason};
use crate::model::ledger::accepted_reason::{ACCEPT_STEP, StoredAcceptance};
use crate::model::ledger::tick::Tick;
use crate::model::text;
use crate::render::{finding, phrases};
use crate::store::{Issue, Store};

pub struct AcceptOptions {
    /// The arguments: the issue, which may be left out, and then the ids of reasons.
    pub words: Vec<String>,
    pub all: bool,
    pub run_id: Option<String>,
    pub by: Option<String>,
}

/// The open reasons of one issue. It holds no lock, so a person can take their time reading them.
pub struct ReviewQueue {
    pub issue: String,
    /// The ids that were typed.
    pub ids: Vec<String>,
    pub by: String,
    tree: Option<String>,
    /// The reasons that are open in the tree. Only an acceptance that was made in this store counts
    /// here, because `audit` counts no other. So a person can repeat an acceptance that was
    /// fetched.
    reasons: Vec<QueuedReason>,
}

pub struct QueuedReason {
    pub open: OpenReason,
    /// An acceptance that was fetched or imported.
    pub accepted_elsewhere: Option<Accepted>,
}

impl ReviewQueue {
    pub fn read(workspace: &Workspace, options: AcceptOptions) -> Result<Self> {
        acceptances::refuse_an_agent()?;
        workspace.read_store(|store| {
            let (issue, ids) = issue_and_ids(workspace, store, &options)?;
            let (run, newest) = named_tick(store, &issue, options.run_id.as_deref(), None)?;
            let commit = newest.facts.commit.as_deref().ok_or_else(|| {
                Error::input(format!(
                    "there is nothing to accept: the latest work on issue {} was recorded without a commit",
                    issue.key
                ))
                .hint("`loopdb audit` gives a commit a verdict")
            })?;
            let query = OpenQuery {
                issue: Some(&issue),
                commit,
                trust: Trust::ThisStore,
            };
            let mut open_now = match options.run_id {
                Some(_) => {
                    open_reasons::of_tick(workspace, store, &query, Some((&run, &newest.facts)))?
                }
                None => open_reasons::of_issue(workspace, store, &issue)?,
            };
            reviewer_words::restore_in_open(store, (&issue.key, &newest), &mut open_now)?;
            warn_if_head_has_moved_on(workspace, &issue, &newest.facts);
            let (tree, mut reasons) = (newest.facts.tree(), Vec::new());
            for open in open_reasons::with_acceptances(store, open_now, tree, Trust::ThisStore)? {
                let anywhere = store.acceptance_of(&open.id, tree, false)?;
                reasons.push(QueuedReason {
                    accepted_elsewhere: anywhere.filter(|_| open.accepted.is_none()),
                    open,
                });
            }
            Ok(Self {
                issue: issue.key.clone(),
                ids,
                by: person(workspace, options.by.as_deref())?,
                tree: tree.map(str::to_owned),
                reasons,
            })
        })
    }

    /// The reasons that nobody has accepted in this store, the worst first.
    pub fn waiting(&self) -> Vec<&QueuedReason> {
        let reasons = self.reasons.iter();
        reasons.filter(|it| it.open.accepted.is_none()).collect()
    }

    /// Finds the reasons that the typed ids name. If any id is unknown, it fails and nothing is
    /// accepted.
    pub fn named(&self) -> Result<Vec<&QueuedReason>> {
        let is_known = |id: &&String| self.reasons.iter().any(|it| it.open.id == **id);
        let unknown: Vec<&String> = self.ids.iter().filter(|id| !is_known(id)).collect();
        if !unknown.is_empty() {
            return Err(self.with_the_open_ones(Error::input(format!(
                "issue {} has no open reason with the id {}, so nothing was accepted",
                self.issue,
                text::some_of(unknown, 5)
            ))));
        }
        let reasons = self.reasons.iter();
        Ok(reasons
            .filter(|it| self.ids.contains(&it.open.id))
            .collect())
    }

    /// Adds a hint to `error` for each reason that can be accepted.
    pub fn with_the_open_ones(&self, error: Error) -> Error {
        let waiting = self.waiting();
        if waiting.is_empty() {
            return error.hint("no reason is open");
        }
        waiting.iter().fold(error, |error, reason| {
            error.hint(format!("open: {}", finding::heading(&reason.open)))
        })
    }

    /// Records the `chosen` reasons, each with its explanation. A reason that the same person has
    /// accepted before is skipped, so repeating the command adds nothing.
    pub fn accept(
        &self,
        workspace: &Workspace,
        chosen: &[(&OpenReason, String)],
    ) -> Result<Vec<StoredAcceptance>> {
        let is_new = |open: &OpenReason| {
            let earlier = open.accepted.as_ref();
            earlier.is_none_or(|earlier| earlier.by != text::trim(&self.by))
        };
        let reasons: Vec<(&OpenReason, &str)> = chosen
            .iter()
            .filter(|(open, _)| is_new(open))
            .map(|(open, why)| (*open, why.as_str()))
            .collect();
        let new = NewAcceptance {
            issue: &self.issue,
            tree: self.tree.as_deref(),
            step: ACCEPT_STEP,
            by: &self.by,
            reasons: &reasons,
        };
        acceptances::record(workspace, &new)
    }
}

/// Warns if the branch has changed since its newest tick. The person might otherwise think that the
/// reasons are about the commit that they have checked out.
fn warn_if_head_has_moved_on(workspace: &Workspace, issue: &Issue, newest: &Tick) {
    let Some((repository, facts)) = workspace.repository.as_ref().zip(newest.git.as_ref()) else {
        return;
    };
    let git = &repository.git;
    if facts.is_of_a_snapshot() || ancestry::current_branch(git) != facts.branch {
        return;
    }
    let tree_of_head = git.text(&["rev-parse", "--verify", "--quiet", "HEAD^{tree}"]);
    if tree_of_head.is_ok_and(|tree| tree != facts.tree) {
        workspace.warn(&format!(
            "these reasons may be out of date, because HEAD has changed since its last verdict; `loopdb audit {}` gives it a new one",
            phrases::shell_word(&issue.key)
        ));
    }
}

/// Splits the arguments into the issue and the ids. The first is the issue if the store has an
/// issue of that name.
fn issue_and_ids(
    workspace: &Workspace,
    store: &Store,
    options: &AcceptOptions,
) -> Result<(Issue, Vec<String>)> {
    let default_issue = || workspace.issue(store, &workspace.issue_or_default(None)?);
    let Some((first, rest)) = options.words.split_first() else {
        return Ok((default_issue()?, Vec::new()));
    };
    let (issue, ids) = match workspace.issue(store, first) {
        Ok(issue) => (issue, rest.to_vec()),
        Err(_) if finding_id::is_an_id(first) => (default_issue()?, options.words.clone()),
        // A single unknown word is more likely a mistyped id, so the error should list the open
        // reasons.
        Err(no_such_issue) if rest.is_empty() && !options.all => {
            let issue = default_issue().map_err(|_| no_such_issue)?;
            (issue, options.words.clone())
        }
        Err(no_such_issue) => return Err(no_such_issue),
    };
    if options.all && !ids.is_empty() {
        let key = phrases::shell_word(&issue.key);
        return Err(
            Error::input("--all cannot be given together with ids").hint(format!(
                "`loopdb accept {key} --all` accepts every open reason"
            )),
        );
    }
    Ok((issue, ids))
}

/// The name of the person who accepts: the one that `--by` gives, or else git's `user.name`.
fn person(workspace: &Workspace, given: Option<&str>) -> Result<String> {
    let from_git = || {
        let git = &workspace.repository.as_ref()?.git;
        git.text(&["config", "--get", "user.name"]).ok()
    };
    let name = given.map(str::to_owned).or_else(from_git).ok_or_else(|| {
        Error::input("nothing was accepted: loopdb records who accepts a reason, and git has no user.name here")
            .hint("give your name with --by NAME, or set it with `git config user.name NAME`")
    })?;
    acceptances::check_name(&name)?;
    Ok(name)
}
