//! The answer of `loopdb why`: which run a commit or a line comes from.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::next_step::{self, NextCommand};
use super::style::{Screen, Tone, fit, harmless};
use super::{phrases, verdict};
use crate::model::findings::verdict::Reason;
use crate::model::ledger::tick::Origin;
use crate::model::queries::why::{MatchedBy, Provenance, RunMatch};
use crate::model::signals::SignalKind;
use crate::model::text::{short_commit, some_of};

pub fn json(found: &Provenance) -> Value {
    let run = |RunMatch { run, tick, by }: &RunMatch| {
        json!({
            "issue": run.head.issue,
            "run_id": run.head.run_id,
            "uid": run.head.uid,
            "title": run.summary.title,
            "tick": tick.number,
            "iteration": tick.facts.iteration,
            "status": tick.facts.status,
            "tick_commit": tick.facts.commit,
            "by": by,
            "gates_saw_tree": by.means_the_gates_saw_the_tree(),
            "audit": verdict::json(tick),
        })
    };
    let runs: Vec<Value> = found.matches.iter().map(run).collect();
    let mut answer = json!({"commit": found.commit, "runs": runs});
    if let Some(number) = found.line_tick {
        answer["line_tick"] = number.into();
    }
    answer
}

pub fn text(screen: Screen, found: &Provenance) -> String {
    if found.matches.is_empty() {
        return no_match(screen, found);
    }
    let matches = found.matches.iter();
    let matches: Vec<String> = matches.map(|it| match_text(screen, found, it)).collect();
    matches.join("\n")
}

fn no_match(screen: Screen, found: &Provenance) -> String {
    let Some(commit) = &found.commit else {
        return "That line is not committed yet, and no run is known to have written it.\n".into();
    };
    let (commit, subject) = (short_commit(commit), fit(&found.subject, 60));
    let mut out = String::new();
    let headline = format!("No run is known to have made commit {commit} ({subject}).");
    screen.wrap(&mut out, "", "", &headline);
    let words = "After a squash, you may need to `git fetch` the branch. If the work was done elsewhere, get its history:";
    out + &next_step::text(
        screen,
        &[NextCommand::new(words, "loopdb fetch".to_owned())],
    )
}

fn match_text(screen: Screen, found: &Provenance, run_match: &RunMatch) -> String {
    let RunMatch { run, tick, .. } = run_match;
    let (facts, audit) = (&tick.facts, tick.facts.audit());
    let has_ended = |reason: &Reason| found.ended_reasons.contains(&reason.id(facts.tree()));
    let result = match &audit {
        Some(audit) if !audit.reasons.is_empty() && audit.reasons.iter().all(has_ended) => {
            let verdict = audit.verdict;
            harmless(&format!(
                "the verdict was {verdict}, but no reason is still open"
            ))
        }
        Some(audit) => {
            let words = harmless(&format!("the verdict is {}", audit.verdict));
            screen.paint(verdict::tone(audit.verdict), words)
        }
        None if facts.loop_failure().is_some() => "it was not judged".to_owned(),
        None if facts.refused_audit().is_some() => screen.paint(Tone::Bad, "it was sent back"),
        None => screen.paint(Tone::Bad, "the gates failed"),
    };
    let what = if found.line_tick.is_some() {
        "line"
    } else {
        "commit"
    };
    let issue = format!("issue {}", fit(&run.head.issue, 40));
    let issue = screen.paint(Tone::Strong, issue);
    let mut place = fit(&phrases::tick_label(facts), 30);
    if let Some(label) = phrases::given_label(run) {
        place += &format!(" of run {}", fit(label, 30));
    }
    let mut out = String::new();
    let headline = format!("This {what} comes from {issue} ({place}), and {result}.");
    screen.wrap(&mut out, "", "", &headline);

    let mut say = |text: &str| screen.wrap(&mut out, "  ", "    ", &harmless(text));
    if let Some(title) = &run.summary.title {
        say(&format!("title: {title}"));
    }
    match &found.commit {
        Some(commit) => say(&format!(
            "commit: {} {}",
            short_commit(commit),
            fit(&found.subject, 100)
        )),
        None => say("commit: none, since the line is not committed yet"),
    }
    if let Some(audit) = audit.filter(|audit| !audit.reasons.is_empty()) {
        let with_its_fate = |reason: &Reason| match tick.acceptance_of(reason) {
            _ if has_ended(reason) => format!("{} (no longer open)", reason.kind),
            Some(_) => format!("{} (accepted)", reason.kind),
            None => reason.kind.to_string(),
        };
        let kinds: IndexSet<String> = audit.reasons.iter().map(with_its_fate).collect();
        say(&format!("reasons: {}", some_of(kinds, 5)));
    }
    let mut say = |text: &str| screen.wrap(&mut out, "  ", "  ", &harmless(text));
    say(&what_the_gates_saw(run_match));
    if let Some(number) = found.line_tick.filter(|&number| number != tick.number) {
        say(&format!("The line itself was written at tick {number}."));
    }
    if found.is_of_a_line && found.line_tick.is_none() {
        say("No recorded patch adds this very line, so somebody else may have written it.");
    }
    let show = NextCommand::new("For the details:", phrases::show_tick(run, tick.number));
    out + &next_step::text(screen, &[show])
}

/// Says whether the tick's result is about the very files of the commit, and if not, how the two are tied.
fn what_the_gates_saw(RunMatch { tick, by, .. }: &RunMatch) -> String {
    let facts = &tick.facts;
    if by.means_the_gates_saw_the_tree() {
        let mut sentence = "The gates saw exactly the files of this commit".to_owned();
        if facts
            .signals
            .iter()
            .any(|it| it.kind == SignalKind::UntrackedFiles)
        {
            sentence += ", with untracked files beside them";
        }
        if facts.origin != Origin::Observed {
            sentence += ", as was reported";
        }
        return sentence + ".";
    }
    let tested = match facts.commit.as_deref() {
        _ if facts.is_of_a_snapshot() => "the work before it was committed".to_owned(),
        Some(commit) => format!("the worktree at {}", short_commit(commit)),
        None => "another commit".to_owned(),
    };
    let tie = match by {
        MatchedBy::Line => return format!("The result is that of {tested}."),
        MatchedBy::Trailer => "The commit's message names this run",
        _ => "The commit holds this run's change",
    };
    format!("{tie}, but the gates did not see this commit. The result is that of {tested}.")
}
