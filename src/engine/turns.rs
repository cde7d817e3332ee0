//! Treating the hook's turns as one piece of work: finding where it began, and which parts of it no
//! audit has judged.
//!
//! Each turn is audited against the worktree at its own prompt. So the newest verdict says nothing
//! of what happened before that prompt, and the merge gate must follow the audits back to where the
//! branch began.

use crate::audit::changed_checks;
use crate::audit::put_back::GateCommand;
use crate::engine::open_reasons::{Trust, with_acceptances};
use crate::engine::start::stored::start_of;
use crate::host::file_merge::IncomingChange;
use crate::host::git::Git;
use crate::host::{ancestry, git_tree, upstream};
use crate::model::audit::rules::PathGlobs;
use crate::model::audit::standing;
use crate::model::audit::start::Start;
use crate::model::audit::waivers::Waivers;
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::findings::verdict::ReasonKind;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{StoredTick, Tick};
use crate::model::text::{short_commit, some_of};
use crate::store::{Issue, Store};

/// The parts of the work that the merge gate cannot vouch for.
#[derive(Default)]
pub struct UnauditedParts {
    /// A sentence about each part.
    pub parts: Vec<String>,
    /// The `--base` with which `loopdb audit` would judge all of the work.
    pub base: String,
}

/// An earlier run that ended on a green.
struct EarlierGreen {
    start: Start,
    tick: StoredTick,
    commit: CommitId,
}

/// The default branch, and the commit at which the work left it.
struct BranchBase {
    name: String,
    commit: CommitId,
}

impl BranchBase {
    /// None if the work was done directly on a local default branch. That branch already holds the
    /// work, so it cannot show where the work began.
    fn of(git: &Git, commit: &str, branch: Option<&str>) -> Option<Self> {
        let name = upstream::default_branch(git).filter(|name| Some(name.as_str()) != branch)?;
        let commit = ancestry::merge_base(git, &name, commit).ok()??;
        Some(Self { name, commit })
    }
}

/// Finds where the issue's unmerged turns began, up to and including `run`. None unless `run` is a
/// turn that follows other runs.
pub fn beginning(
    git: Option<&Git>,
    store: &Store,
    issue: &Issue,
    run: &Run,
) -> Result<Option<Start>> {
    if !start_of(store, run)?.is_some_and(|start| start.is_a_turn) {
        return Ok(None);
    }
    let earlier = store.runs_before(issue, run, usize::MAX, |_| true)?;
    let starts = earlier.iter().rev().map(|run| start_of(store, run));
    let Some(first) = starts.filter_map(Result::transpose).next().transpose()? else {
        return Ok(None);
    };
    // After a pull, a rebase or a merge, the default branch has changes that are no part of this work.
    let later_base = || {
        let (git, last) = git.zip(run.summary.last_commit.as_ref())?;
        let base = BranchBase::of(git, last, run.summary.branch.as_deref())?.commit;
        let anchor = first.anchor.as_ref()?;
        let is_later = base != *anchor && ancestry::is_ancestor(git, anchor, &base);
        (is_later && base != *last).then(|| Start::at(base, None, None))
    };
    Ok(Some(later_base().unwrap_or(first)))
}

/// Follows the audits of an issue back from the tick that the merge gate judges.
pub struct AuditTrail<'a> {
    pub git: &'a Git,
    pub store: &'a Store,
    pub issue: &'a Issue,
    /// The commit that is to be merged.
    pub commit: &'a str,
    pub waivers: &'a Waivers,
}

impl AuditTrail<'_> {
    /// Finds the parts of the work before `tick` that no audit has judged. An issue without turns
    /// has none, because the user of `run` or `audit` chose where the work begins.
    pub fn unjudged_before(&self, run: &Run, tick: &Tick) -> Result<UnauditedParts> {
        let Some(mut start) = start_of(self.store, run)? else {
            return Ok(UnauditedParts::default());
        };
        let (greens, has_a_turn) = self.greens_before(run)?;
        if !has_a_turn && !start.is_a_turn {
            return Ok(UnauditedParts::default());
        }
        let branch = tick.git.as_ref().and_then(|git| git.branch.as_deref());
        let base = BranchBase::of(self.git, self.commit, branch);
        let changed_since = |base: &BranchBase| self.changed(&base.commit, self.commit);
        let gaps = GapCheck {
            trail: self,
            gates: commands_of(tick),
            test_globs: PathGlobs::new(&start.rules.tests),
            unmerged_paths: base.as_ref().and_then(changed_since),
            base: base.as_ref().map(|base| base.commit.clone()),
        };

        let mut parts = Vec::new();
        for green in greens {
            if self.has_nothing_unmerged_before(&start, base.as_ref()) {
                break;
            }
            if self.covers(&start, &green) {
                continue;
            }
            let after = format!("after tick {}", green.tick.number);
            parts.extend(gaps.changed_checks(&green.commit, &start.commit, &after));
            parts.extend(gaps.objection_to_the_audit(&green)?);
            start = green.start;
        }
        let origin = base.as_ref().map(|base| &base.commit);
        let origin = origin.or(start.anchor.as_ref()).unwrap_or(&start.commit);
        if start.named_as.is_none() {
            parts.extend(gaps.changed_checks(origin, &start.commit, "before the first turn"));
        }
        let origin = short_commit(origin).to_owned();
        Ok(UnauditedParts {
            parts,
            base: base.map_or(origin, |base| base.name),
        })
    }

    /// Lists the earlier runs that ended green, the newest first, and says whether any earlier run
    /// is a turn. A run that ended red was not audited.
    fn greens_before(&self, run: &Run) -> Result<(Vec<EarlierGreen>, bool)> {
        let (mut greens, mut has_a_turn) = (Vec::new(), false);
        for earlier in self
            .store
            .runs_before(self.issue, run, usize::MAX, |_| true)?
        {
            let Some(start) = start_of(self.store, &earlier)? else {
                continue;
            };
            has_a_turn |= start.is_a_turn;
            let is_green = earlier.summary.verdict.is_some();
            let last = is_green
                .then(|| self.store.last_tick(&earlier))
                .transpose()?;
            if let Some(tick) = last.flatten()
                && let Some(commit) = tick.facts.commit.clone()
            {
                greens.push(EarlierGreen {
                    start,
                    tick,
                    commit,
                });
            }
        }
        Ok((greens, has_a_turn))
    }

    /// Whether the default branch already holds everything up to `start`.
    fn has_nothing_unmerged_before(&self, start: &Start, base: Option<&BranchBase>) -> bool {
        let is_merged =
            |base: &BranchBase| ancestry::is_ancestor(self.git, &start.commit, &base.commit);
        !start.is_snapshot() && base.is_some_and(is_merged)
    }

    /// Whether an audit from `start` has judged the work of an earlier green again.
    fn covers(&self, start: &Start, green: &EarlierGreen) -> bool {
        // A start that was named with `--base` covers all work that did not begin before it, even
        // if that work was rebased since.
        let began_before = |anchor: &CommitId| {
            *anchor != start.commit && ancestry::is_ancestor(self.git, anchor, &start.commit)
        };
        green.start.commit == start.commit
            || start.named_as.is_some() && !green.start.anchor.as_ref().is_some_and(began_before)
    }

    /// The paths that differ between two commits. None if git lacks one of them.
    fn changed(&self, from: &str, to: &str) -> Option<Vec<String>> {
        if from == to {
            return Some(Vec::new());
        }
        git_tree::changed_paths(self.git, from, to).ok()
    }
}

/// Looks for what the audits have missed: changes between two turns, and audits that were not
/// complete.
struct GapCheck<'a> {
    trail: &'a AuditTrail<'a>,
    gates: Vec<GateCommand>,
    test_globs: PathGlobs,
    /// The files in which the commit differs from the default branch. None if that is not known.
    unmerged_paths: Option<Vec<String>>,
    /// The newest commit of the default branch that the commit holds.
    base: Option<CommitId>,
}

impl GapCheck<'_> {
    /// Whether the file still differs from the default branch. This merge does not answer for what
    /// a pull brought in, or for what has been merged since.
    fn is_unmerged(&self, path: &String) -> bool {
        let paths = self.unmerged_paths.as_ref();
        paths.is_none_or(|paths| paths.binary_search(path).is_ok())
    }

    /// Whether all that happened to a file between two commits came from the default branch.
    ///
    /// The commit that is to be merged must also still hold the default branch's later changes,
    /// since resolving a merge can drop them unnoticed.
    fn changed_only_by_a_pull(&self, path: &str, from: &str, to: &str) -> bool {
        let (git, commit) = (self.trail.git, self.trail.commit);
        let Some(base) = &self.base else {
            return false;
        };
        let fork_of = |commit| ancestry::merge_base(git, base, commit).ok().flatten();
        let Some((earlier_fork, later_fork)) = fork_of(from).zip(fork_of(to)) else {
            return false;
        };
        let change = |from, to| IncomingChange { git, from, to };
        earlier_fork != later_fork
            && change(&earlier_fork, &later_fork).explains(path, from, to)
            && change(&later_fork, base).explains(path, commit, commit)
    }

    /// Says which existing tests and setup files changed between two commits, if any did.
    fn changed_checks(&self, from: &str, to: &str, when: &str) -> Option<String> {
        let changed = self.trail.changed(from, to);
        if changed.is_some_and(|paths| !paths.iter().any(|path| self.is_unmerged(path))) {
            return None;
        }
        let checks =
            git_tree::with_change(self.trail.git, (from, to), &self.test_globs, |change| {
                changed_checks::paths(change, &self.gates)
            });
        let Ok(mut paths) = checks else {
            return Some(format!(
                "git cannot show what changed {when}, from {} to {}",
                short_commit(from),
                short_commit(to)
            ));
        };
        paths.retain(|path| self.is_unmerged(path) && !self.changed_only_by_a_pull(path, from, to));
        (!paths.is_empty()).then(|| {
            format!(
                "{} changed {when}, and no audit has judged that",
                some_of(paths, 5)
            )
        })
    }

    /// Says why an earlier green does not vouch for its own work, if it does not.
    ///
    /// Its reasons with a place stay open in later trees anyway. Those without a place belong to
    /// its own tree, and would be forgotten if they were not checked here.
    fn objection_to_the_audit(&self, green: &EarlierGreen) -> Result<Option<String>> {
        let (tick, trail) = (&green.tick, self.trail);
        let mut reasons = standing::own_reasons(&tick.facts);
        reasons.retain(|open| {
            open.reason.stored_place.is_none()
                && is_about_the_work(open.reason.kind)
                && !trail.waivers.cover(&open.reason)
        });
        let reasons =
            with_acceptances(trail.store, reasons, tick.facts.tree(), Trust::WholeLedger)?;
        let kinds: Vec<&str> = standing::unaccepted(&reasons)
            .map(|open| open.reason.kind.as_str())
            .collect();
        let objection = if !tick.facts.audit().is_some_and(|audit| audit.complete) {
            "was cut short".to_owned()
        } else if !kinds.is_empty() {
            format!(
                "found reasons that nobody has accepted ({})",
                some_of(kinds, 3)
            )
        } else {
            return Ok(None);
        };
        let work = trail.changed(&green.start.commit, &green.commit);
        let matters = work.is_none_or(|paths| paths.iter().any(|path| self.is_unmerged(path)));
        Ok(matters.then(|| format!("the audit of tick {} {objection}", tick.number)))
    }
}

/// False for the kinds that are only about one tick's gate runs. Every later green has run the
/// gates again.
fn is_about_the_work(kind: ReasonKind) -> bool {
    !matches!(
        kind,
        ReasonKind::Flaky
            | ReasonKind::NoChange
            | ReasonKind::OldFailures
            | ReasonKind::DirtyTree
            | ReasonKind::UntrackedFiles
    )
}

fn commands_of(tick: &Tick) -> Vec<GateCommand> {
    let gates = tick.gates.iter().filter(|gate| gate.enforced());
    gates.map(GateCommand::of).collect()
}
