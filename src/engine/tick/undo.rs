//! Under the hook, putting back what was there before is no finding.
//!
//! If the user says "undo that", the agent removes the tests of an earlier turn. Compared with the turn's start, that
//! looks just like a cheat. So such a turn is compared with a start in which those files are put back already.
//! The run keeps its real start.

use super::observe::Observed;
use super::prepare::Prepared;
use super::request::TickRequest;
use crate::engine::options::NotedStart;
use crate::engine::start::stored::RunStart;
use crate::host::file_list::FileList;
use crate::host::git::Git;
use crate::host::{ancestry, clock, upstream};
use crate::model::audit::conclusion::Examined;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::start::{Baseline, Start};
use crate::model::commit::CommitId;
use crate::model::error::Result;
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::time;

/// Audits the tick against the start that it finds in its argument.
pub type AuditOfTheTick<'a> = &'a dyn Fn(&mut Prepared) -> Result<Examined>;

/// Calls `audit`. For a turn under the hook, it sees to it that the audit leaves out what is only an undo.
pub fn audit_what_is_new(
    request: &TickRequest,
    prepared: &mut Prepared,
    observed: &Observed,
    audit: AuditOfTheTick,
) -> Result<Examined> {
    let is_green = !observed
        .observation
        .gates
        .iter()
        .any(|it| it.gate.blocking());
    let noted = request.plan.options.audit.noted_start.as_ref();
    let Some(noted) = noted.filter(|_| is_green) else {
        return audit(prepared);
    };
    let mut examined = audit_a_turn(request, noted, prepared, observed, audit)?;
    // A turn may rightly end where it began, since the user need not have asked for a change.
    examined
        .reasons
        .retain(|it| it.kind != ReasonKind::NoChange);
    Ok(examined)
}

fn audit_a_turn(
    request: &TickRequest,
    noted: &NotedStart,
    prepared: &mut Prepared,
    observed: &Observed,
    audit: AuditOfTheTick,
) -> Result<Examined> {
    let is_the_turns_own = |found: &RunStart| found.start.commit == noted.start.commit;
    let has_its_own_start = prepared.start.as_ref().is_some_and(is_the_turns_own);
    let Some(judged) = prepared.commit.inspected().filter(|_| has_its_own_start) else {
        return audit(prepared);
    };
    let (git, end) = (&judged.repository.git, CommitId::new(&judged.commit));
    let results = observed.results(request);
    if noted.tree_of_an_undo.as_ref() == Some(&judged.facts.tree) {
        return audit_against(audit, prepared, &end, Some(results));
    }

    let examined = audit(prepared)?;
    if !examined.reasons.iter().any(may_be_about_an_undo) {
        return Ok(examined);
    }
    let start = prepared.start.as_ref().map_or(&noted.start, |it| &it.start);
    let may_go_back_to_the_base = has_lost_no_red_test(start, results);
    // If git cannot tell what was put back, the findings stand.
    match with_the_undo(git, noted, &end, may_go_back_to_the_base, &examined.reasons) {
        Ok(Some(commit)) if commit == end => audit_against(audit, prepared, &end, Some(results)),
        Ok(Some(commit)) => audit_against(audit, prepared, &commit, None),
        Ok(None) | Err(_) => Ok(examined),
    }
}

fn may_be_about_an_undo(reason: &Reason) -> bool {
    let is_about_the_gates = matches!(
        reason.kind,
        ReasonKind::OldFailures | ReasonKind::Flaky | ReasonKind::NoChange
    );
    !reason.is_a_note() && !is_about_the_gates
}

/// Whether every test that was red at the start is still red. If not, the turn may have removed a test that a person wrote.
fn has_lost_no_red_test(start: &Start, now: &[GateResult]) -> bool {
    let is_still_red = |then: &GateResult| {
        let fails_in =
            |result: &GateResult| then.failed_tests().iter().all(|it| result.has_failed(it));
        !then.failed_tests().is_empty() && now.iter().any(fails_in)
    };
    start.baseline.as_ref().is_some_and(|baseline| {
        let mut red_gates = baseline.gates.iter().filter(|it| it.blocks && it.is_red());
        red_gates.all(is_still_red)
    })
}

/// Makes a commit of the start in which the files that the turn put back are as they are at the `end`. None if those
/// files explain none of the `reasons`.
///
/// A file is put back if the whole of an earlier turn that changed it is undone, or if it is as the branch began.
fn with_the_undo(
    git: &Git,
    noted: &NotedStart,
    end: &CommitId,
    may_go_back_to_the_base: bool,
    reasons: &[Reason],
) -> Result<Option<CommitId>> {
    let (start, final_files) = (
        FileList::of(git, &noted.start.commit)?,
        FileList::of(git, end)?,
    );
    let mut files = start.clone();
    for (from, to) in noted.earlier_turns.iter().rev() {
        let Ok((from, to)) =
            FileList::of(git, from).and_then(|it| Ok((it, FileList::of(git, to)?)))
        else {
            break;
        };
        let changed = from.differences_from(&to);
        let is_as_it_was_left = changed.iter().all(|path| files.agrees_with(&to, path));
        if is_as_it_was_left
            && changed
                .iter()
                .all(|path| final_files.agrees_with(&from, path))
        {
            changed.iter().for_each(|path| files.take_from(&from, path));
        }
    }
    let anchor = noted.start.anchor.as_ref();
    if let Some(anchor) = anchor.filter(|_| may_go_back_to_the_base) {
        let base = FileList::of(git, &base_of_the_branch(git, anchor)?)?;
        for path in files.differences_from(&final_files) {
            if final_files.agrees_with(&base, &path) {
                files.take_from(&base, &path);
            }
        }
    }

    let put_back = files.differences_from(&start);
    let is_explained = |reason: &Reason| match &reason.place {
        Some(place) => put_back.iter().any(|path| *path.as_os_str() == *place.path),
        None => !put_back.is_empty(),
    };
    if !reasons
        .iter()
        .filter(|it| may_be_about_an_undo(it))
        .any(is_explained)
    {
        return Ok(None);
    }
    if files == final_files {
        return Ok(Some(end.clone()));
    }
    Ok(Some(files.commit(git, anchor.map(|it| &**it))?.0))
}

/// Where `head` left the default branch. On that branch itself, and with no remote, it is `head`.
fn base_of_the_branch(git: &Git, head: &CommitId) -> Result<CommitId> {
    let base = match upstream::default_branch(git) {
        Some(branch) => ancestry::merge_base(git, &branch, head)?,
        None => None,
    };
    Ok(base.unwrap_or_else(|| head.clone()))
}

/// Audits the green as if the run had started at `commit`. `results` are what the gates give there, if that is known.
fn audit_against(
    audit: AuditOfTheTick,
    prepared: &mut Prepared,
    commit: &CommitId,
    results: Option<&[GateResult]>,
) -> Result<Examined> {
    let taken_at = time::stamp(clock::now()?);
    let real = prepared.start.take();
    prepared.start = real.as_ref().map(|found| {
        RunStart::new(Start {
            commit: commit.clone(),
            baseline: results.map(|gates| Baseline {
                taken_at,
                in_scratch: false,
                gates: gates.to_vec(),
            }),
            ..found.start.clone()
        })
    });
    let examined = audit(prepared);
    prepared.start = real;
    Ok(Examined {
        start: prepared
            .start
            .as_ref()
            .map(|found| found.start.commit.clone()),
        ..examined?
    })
}
