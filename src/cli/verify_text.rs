//! The words in which `loopdb verify` answers.
//!
//! It has two kinds of problem to report. The record itself may be damaged, or it may be intact and not vouch for the
//! commit that is to be merged.

use crate::engine::commands::verify::{
    CommitCounts, Findings, Problem, Verification, is_unaudited,
};
use crate::model::audit::standing;
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::Verdict;
use crate::model::gates::gate::Gate;
use crate::model::text::{count, short_commit};
use crate::render::finding::ToldReasons;
use crate::render::next_step::{self, NextCommand};
use crate::render::style::{Screen, Tone, harmless};
use crate::render::{finding, phrases, verdict};

const HOW_TO_RESTORE: &str = "If the record is damaged, restore a backup, or `loopdb import` an earlier dump into a new store.";

pub fn text(screen: Screen, verification: &Verification) -> String {
    let findings = &verification.findings;
    match &verification.to_merge {
        _ if findings.count() > findings.objections => damaged(screen, findings),
        None => intact(screen, verification),
        Some(commit) if findings.count() == 0 => ready_to_merge(screen, verification, commit),
        Some(_) => not_to_be_merged(screen, verification),
    }
}

/// A headline may hold a problem, so it too is not wrapped.
fn headline(screen: Screen, tone: Tone, sentence: &str) -> String {
    screen.paint(tone, harmless(sentence)) + "\n"
}

fn intact(screen: Screen, verification: &Verification) -> String {
    let sentence = format!("The record is intact: {}.", extent(&verification.findings));
    let mut out = headline(screen, Tone::Good, &sentence);
    if let Some(CommitCounts {
        reachable,
        unreachable,
        missing,
    }) = &verification.commits
    {
        out += &format!(
            "  commits: {reachable} reachable, {unreachable} unreachable, {missing} missing\n"
        );
    }
    out
}

fn damaged(screen: Screen, findings: &Findings) -> String {
    let problems = count(findings.count(), "problem");
    let sentence = format!(
        "The check of the record failed: {problems} in {}.",
        extent(findings)
    );
    let mut out = headline(screen, Tone::Bad, &sentence);
    for Problem {
        issue,
        tick,
        detail,
    } in &findings.problems
    {
        let issue = issue.as_ref();
        let mut place = issue.map_or("the store".to_owned(), |key| format!("issue {key}"));
        place.extend(tick.map(|number| format!(", tick {number}")));
        out += &problem_line(screen, &format!("{place}: {detail}"));
    }
    out += &unlisted(findings);
    out.push('\n');
    screen.wrap(&mut out, "", "", HOW_TO_RESTORE);
    let issue = findings.problems.first().and_then(|it| it.issue.as_deref());
    let history = issue.map(|issue| phrases::command_for("history", issue, None));
    let history = history.map(|command| NextCommand::new("To see what is recorded:", command));
    out + &next_step::text(screen, history.as_slice())
}

fn ready_to_merge(screen: Screen, verification: &Verification, commit: &str) -> String {
    let judged = verification.findings.judged.as_ref();
    let audit = judged.and_then(|(_, tick)| tick.facts.audit());
    let own = audit.as_ref().map_or(Verdict::Unaudited, |it| it.verdict);
    let is_worth_telling = |open: &&OpenReason| {
        judged.is_none_or(|(run, _)| !finding::was_settled_for_another_issue(open, run))
    };
    let open = verification.open.iter().filter(is_worth_telling);
    let open = &open.cloned().collect::<Vec<_>>();
    let is_complete = audit.as_ref().is_some_and(|audit| audit.complete);
    let worst = standing::verdict_with(own, open);
    let verdict = if worst == Verdict::Sound {
        "the verdict is sound".to_owned()
    } else if is_complete && !open.is_empty() && standing::unaccepted(open).next().is_none() {
        format!("the verdict is {worst}, and each reason has been accepted")
    } else {
        format!("the verdict is {worst}, which your flags let through")
    };
    let sentence = format!("Ready to merge {}: {verdict}.", short_commit(commit));
    let mut out = headline(screen, Tone::Good, &sentence);
    if let Some(checked) = audit.and_then(|audit| verdict::what_was_checked(&audit.checks)) {
        screen.wrap(
            &mut out,
            "",
            "",
            &format!("{}.", phrases::capitalized(&checked)),
        );
    }
    out += &finding::paragraphs(open.iter().filter(|it| it.accepted.is_some()), screen);
    out + &next_step::text(screen, audit_again(verification, false).as_slice())
}

fn not_to_be_merged(screen: Screen, verification: &Verification) -> String {
    let Verification { findings, open, .. } = verification;
    // The merge gate objects to a reason in that reason's own words.
    let (mut open_reasons, mut others) = (Vec::new(), Vec::new());
    for Problem { detail, .. } in &findings.problems {
        match open.iter().find(|reason| reason.to_string() == *detail) {
            Some(reason) => open_reasons.push(reason),
            None => others.push(detail.as_str()),
        }
    }
    let worst = open_reasons.iter().map(|it| it.reason.verdict).max();
    let (cause, others) = match (others.split_first(), worst) {
        (Some((first, rest)), _) => ((*first).to_owned(), rest),
        (None, worst) => {
            let verdict = worst.unwrap_or(Verdict::Suspect);
            let reasons = count(open_reasons.len(), "open reason");
            (format!("the verdict is {verdict}, with {reasons}"), &[][..])
        }
    };
    let mut out = headline(screen, Tone::Bad, &format!("Do not merge: {cause}."));
    out.extend(others.iter().map(|detail| problem_line(screen, detail)));
    out += &unlisted(findings);
    out +=
        &ToldReasons::naming_iterations().tell_as_paragraphs(open_reasons.iter().copied(), screen);
    out + &next_step::text(screen, &ways_to_a_merge(verification, &open_reasons))
}

fn ways_to_a_merge(verification: &Verification, open_reasons: &[&OpenReason]) -> Vec<NextCommand> {
    let findings = &verification.findings;
    let Some((run, tick)) = &findings.judged else {
        let issue = findings.problems.first().and_then(|it| it.issue.as_deref());
        let audit = issue.map(|issue| phrases::command_for("audit", issue, None));
        return Vec::from_iter(audit.map(|command| NextCommand::new("To check HEAD:", command)));
    };
    let is_red = tick.facts.gates.iter().any(Gate::blocking);
    if let Some(command) = verification.after_a_commit.clone().filter(|_| !is_red) {
        let words = "Commit the work, and then ask again:";
        return vec![NextCommand::new(words, command)];
    }
    let show = NextCommand::new("To see what failed:", phrases::show_tick(run, tick.number));
    let accept = next_step::to_accept(run, open_reasons.iter().copied());
    let commands = [
        is_red.then_some(show),
        audit_again(verification, !open_reasons.is_empty()),
        (!open_reasons.is_empty()).then_some(accept),
    ];
    commands.into_iter().flatten().collect()
}

/// Returns the audit that could change the answer, if there is one.
fn audit_again(verification: &Verification, has_open_reasons: bool) -> Option<NextCommand> {
    let (run, tick) = verification.findings.judged.as_ref()?;
    let (audit, facts) = (verification.next_audit?, &tick.facts);
    if let Some(base) = &verification.base_to_audit {
        let command = audit.against(Some(base), run, facts);
        return Some(NextCommand::new("To check all of the work:", command));
    }
    let words = if has_open_reasons {
        next_step::FIX_AND_CHECK_AGAIN
    } else if !is_unaudited(facts) {
        "To check HEAD again:"
    } else if facts.audit()?.complete {
        // Another audit would again be unable to examine the same part of the work.
        return None;
    } else {
        "To make the checks that were left out:"
    };
    Some(NextCommand::new(words, audit.to_repeat(run, facts)?))
}

/// A problem is not wrapped, so that `grep` finds it whole.
fn problem_line(screen: Screen, problem: &str) -> String {
    format!("  {} {}\n", screen.paint(Tone::Bad, '✗'), harmless(problem))
}

fn unlisted(findings: &Findings) -> String {
    match findings.unlisted_problems {
        0 => String::new(),
        more => format!("  and {more} more, which are not listed\n"),
    }
}

/// Says how much was checked, such as `2 runs and 5 ticks`.
fn extent(findings: &Findings) -> String {
    format!(
        "{} and {}",
        count(findings.runs, "run"),
        count(findings.ticks, "tick")
    )
}
