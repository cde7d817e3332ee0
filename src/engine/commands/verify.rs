//! `loopdb verify`: checking that the record is intact, and whether it vouches for a commit.

use crate::engine::lookup::named_run;
use crate::engine::open_reasons::{self, OpenQuery, Trust};
use crate::engine::turns::AuditTrail;
use crate::engine::workspace::Workspace;
pub use crate::host::commit_counts::CommitCounts;
use crate::host::git::Git;
use crate::host::git_status::WorktreeStatus;
use crate::host::{ancestry, git_tree};
use crate::model::audit::merge_gate::MergeGate;
use crate::model::audit::waivers::Waivers;
use crate::model::commit::CommitId;
use crate::model::error::{Error, Result};
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::Verdict;
use crate::model::gates::gate::Gate;
use crate::model::hash::Sha256;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::render::next_step::{AuditCommand, GateSource};
use crate::render::phrases::{command_about, command_for, shell_word};
pub use crate::store::verify::{Findings, Problem};
use crate::store::{Issue, Store};

pub struct VerifyOptions {
    /// The issue to check. None stands for every issue.
    pub issue: Option<String>,
    /// A digest that an intact tick of the issue must have.
    pub expected: Option<Sha256>,
    /// Set by `--require-sound` and `--require-green`.
    pub merge: Option<MergeOptions>,
}

pub struct MergeOptions {
    /// The commit that is to be merged. None stands for HEAD.
    pub revision: Option<String>,
    pub run_id: Option<String>,
    pub requires_green: bool,
    pub requires_sound: bool,
    pub waivers: Waivers,
}

pub struct Verification {
    pub findings: Findings,
    /// How many of the recorded commits git still has. None if git or the store cannot tell.
    pub commits: Option<CommitCounts>,
    /// The commit that the merge gate was asked about.
    pub to_merge: Option<CommitId>,
    /// The reasons that are open in that commit, including those that are accepted or allowed.
    pub open: Vec<OpenReason>,
    /// The audit to suggest, if the merge gate has refused the commit or has let an unaudited green
    /// through.
    pub next_audit: Option<AuditCommand>,
    /// The `--base` for that audit, if some of the work before the tick was never audited.
    pub base_to_audit: Option<String>,
    /// The command to repeat after a commit, if the work that was checked is not committed yet.
    pub after_a_commit: Option<String>,
}

pub fn verify(workspace: &Workspace, options: &VerifyOptions) -> Result<Verification> {
    let store = workspace.store()?;
    let issue = workspace.issue_if_named(&store, options.issue.as_deref())?;
    let (mut gate, mut _snapshot, mut failure) = (None, None, None);
    if let Some(merge) = &options.merge {
        // The merge gate must see the same ticks as the search for open reasons.
        _snapshot = Some(store.snapshot()?);
        gate = Some(merge_gate(workspace, merge)?);
    }
    if let (Some(issue), Some(gate)) = (&issue, &mut gate) {
        if let Some(label) = &gate.run_id {
            // A label that no run has is a mistake in the command, and no problem of the record.
            named_run(&store, issue, Some(label))?;
        }
        failure = add_facts_of_the_last_check(workspace, &store, issue, gate).err();
    }
    let mut findings = store.verify(issue.as_ref(), options.expected, gate.as_ref())?;
    // If the store is damaged, that caused the failure, and the list of problems describes it
    // better.
    if let Some(error) = failure.filter(|_| findings.count() == findings.objections) {
        return Err(error);
    }
    if let Some(expected) = options.expected.filter(|_| !findings.has_expected) {
        findings.add(
            issue.as_ref(),
            None,
            format!("no intact tick has the digest {}", expected.labelled()),
        );
    }
    let mut base_to_audit = None;
    if let Some((issue, gate)) = issue.as_ref().zip(gate.as_ref()) {
        base_to_audit = object_to_unjudged_work(workspace, &store, issue, gate, &mut findings)?;
    }
    let commits = count_commits(workspace, &store, issue.as_ref());
    let next_audit = match gate.as_ref().zip(findings.judged.as_ref()) {
        Some((gate, (run, tick)))
            if base_to_audit.is_some() || findings.objections > 0 || is_unaudited(&tick.facts) =>
        {
            Some(next_audit(workspace, &store, gate, (run, &tick.facts))?)
        }
        _ => None,
    };
    let asked = issue.as_ref().zip(gate.as_ref());
    let waiting = asked.filter(|(_, gate)| gate.awaits_a_commit);
    Ok(Verification {
        after_a_commit: waiting.map(|(issue, gate)| same_command(issue, gate)),
        findings,
        commits,
        to_merge: gate.as_ref().map(|gate| gate.commit.clone()),
        open: gate.map(|gate| gate.open).unwrap_or_default(),
        next_audit,
        base_to_audit,
    })
}

/// Tells the merge gate which reasons are open, and whether the checked work is still uncommitted.
fn add_facts_of_the_last_check(
    workspace: &Workspace,
    store: &Store,
    issue: &Issue,
    gate: &mut MergeGate,
) -> Result<()> {
    let judged = store.tick_to_judge(issue, gate.run_id.as_deref())?;
    let judged = judged.as_ref().map(|(run, tick)| (run, &tick.facts));
    let query = OpenQuery {
        issue: Some(issue),
        commit: &gate.commit,
        trust: Trust::WholeLedger,
    };
    gate.open = open_reasons::of_tick(workspace, store, &query, judged)?;
    if let Some((repository, (_, tick))) = workspace.repository.as_ref().zip(judged) {
        gate.awaits_a_commit = awaits_a_commit(&repository.git, tick, gate).unwrap_or(false);
    }
    Ok(())
}

/// Whether `tick` judged a snapshot, and the worktree still has changes to a file in which that differs from HEAD. None
/// if git cannot tell.
fn awaits_a_commit(git: &Git, tick: &Tick, gate: &MergeGate) -> Option<bool> {
    if !tick.is_of_a_snapshot() || tick.tree()? == gate.tree {
        return Some(false);
    }
    let missing = git_tree::changed_paths(git, &gate.commit, tick.commit.as_deref()?).ok()?;
    let status = WorktreeStatus::start(git).finish().ok()?;
    let mut uncommitted = status.entries.iter().map(|it| it.path.to_string_lossy());
    let is_asked_about_head = status.head? == *gate.commit;
    Some(is_asked_about_head && uncommitted.any(|path| missing.binary_search(&path.into()).is_ok()))
}

/// The command that asks the merge gate the same question about a new HEAD.
fn same_command(issue: &Issue, gate: &MergeGate) -> String {
    let mut command = command_for("verify", &issue.key, gate.run_id.as_deref());
    if gate.requires_sound {
        command += " --require-sound";
    }
    if gate.requires_green {
        command += " --require-green";
    }
    for word in &gate.waivers.0 {
        command += &format!(" --allow {}", shell_word(word));
    }
    command
}

/// Adds a problem for each part of the hook's turns that no audit has judged. Returns the base
/// against which an audit would judge them.
fn object_to_unjudged_work(
    workspace: &Workspace,
    store: &Store,
    issue: &Issue,
    gate: &MergeGate,
    findings: &mut Findings,
) -> Result<Option<String>> {
    let is_intact = findings.count() == findings.objections;
    let is_asked = gate.requires_sound && !gate.waivers.allow(Verdict::Unaudited.as_str());
    let known = workspace.repository.as_ref().zip(findings.judged.as_ref());
    let Some((repository, (run, tick))) = known.filter(|_| is_intact && is_asked) else {
        return Ok(None);
    };
    let trail = AuditTrail {
        git: &repository.git,
        store,
        issue,
        commit: &gate.commit,
        waivers: &gate.waivers,
    };
    let (unjudged, number) = (trail.unjudged_before(run, &tick.facts)?, tick.number);
    let command = format!(
        "{} --base {}",
        command_about("audit", run),
        shell_word(&unjudged.base)
    );
    for part in &unjudged.parts {
        let objection = format!("unaudited: {part}; run `{command}` to audit the whole branch");
        findings.add(Some(issue), Some(number), objection);
        findings.objections += 1;
    }
    Ok((!unjudged.parts.is_empty()).then_some(unjudged.base))
}

pub fn is_unaudited(tick: &Tick) -> bool {
    tick.audit()
        .is_some_and(|audit| audit.verdict == Verdict::Unaudited)
}

fn next_audit(
    workspace: &Workspace,
    store: &Store,
    gate: &MergeGate,
    (run, tick): (&Run, &Tick),
) -> Result<AuditCommand> {
    // The merge gate does not need the config. If that is broken, the suggested command spells out
    // the gates.
    let configured = workspace
        .config()
        .map(|config| config.gates)
        .unwrap_or_default();
    let is_configured = |gate: &Gate| {
        configured.iter().any(|spec| {
            spec.id == gate.id && gate.command.as_ref().is_none_or(|run| *run == spec.run)
        })
    };
    let ran_the_configs = tick
        .gates
        .iter()
        .filter(|gate| gate.enforced())
        .all(is_configured);
    let was_fetched = store.was_fetched(run)?;
    let gates = if !configured.is_empty() && (ran_the_configs || was_fetched) {
        GateSource::Config
    } else if was_fetched {
        GateSource::Reader
    } else {
        GateSource::Tick
    };
    // After a rebase the audit needs `--base`, or it would count what the rebase brought in as the
    // work.
    let was_rewritten = !tick.is_of_a_snapshot()
        && tick
            .commit
            .as_deref()
            .is_some_and(|commit| !(gate.descends_from)(commit));
    Ok(AuditCommand {
        gates,
        needs_a_base: was_fetched || was_rewritten,
    })
}

fn merge_gate(workspace: &Workspace, options: &MergeOptions) -> Result<MergeGate> {
    let flag = if options.requires_green {
        "--require-green"
    } else {
        "--require-sound"
    };
    let no_repository = || {
        Error::input(format!("{flag} needs the git repository"))
            .hint("run it inside one, or name one with -C")
    };
    let git = &workspace.repository.as_ref().ok_or_else(no_repository)?.git;
    let commit = git.named_commit(options.revision.as_deref().unwrap_or("HEAD"))?;
    let tree = git
        .text(&["rev-parse", &format!("{commit}^{{tree}}")])
        .map_err(|failure| Error::input(failure.message))?;
    let (git, work) = (git.clone(), commit.clone());
    Ok(MergeGate {
        commit: CommitId::new(commit),
        tree,
        run_id: options.run_id.clone(),
        requires_green: options.requires_green,
        requires_sound: options.requires_sound,
        waivers: options.waivers.clone(),
        open: Vec::new(),
        awaits_a_commit: false,
        descends_from: Box::new(move |other| ancestry::is_ancestor(&git, other, &work)),
    })
}

/// Counts the recorded commits that git still has. Outside a repository, every commit counts as
/// missing.
fn count_commits(
    workspace: &Workspace,
    store: &Store,
    issue: Option<&Issue>,
) -> Option<CommitCounts> {
    let (mut counts, mut failure) = (CommitCounts::default(), None);
    let read = store.commits(issue, |commits| match &workspace.repository {
        Some(repository) if failure.is_none() => {
            failure = counts.add(&repository.git, commits).err()
        }
        Some(_) => {}
        None => counts.missing += commits.len(),
    });
    let store_problem = read.err().map(|error| error.message);
    if let Some(problem) = store_problem.or(failure.map(|failure| failure.message)) {
        workspace.warn(&format!("the commits were not counted: {problem}"));
        return None;
    }
    Some(counts)
}
