//! `loopdb why`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::style::{Screen, Tone, fit, harmless};
use super::{phrases, verdict};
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
    let mut out = match &found.commit {
        Some(commit) => format!(
            "{} {}\n",
            screen.paint(Tone::Strong, short_commit(commit)),
            fit(&found.subject, screen.width - 8)
        ),
        None if found.matches.is_empty() => {
            return "That line is not committed yet, and no run is known to have written it.\n"
                .into();
        }
        None => "That line is not committed yet.\n".to_owned(),
    };
    if found.matches.is_empty() {
        out += "No run in this store matches that commit.\nIf its loop ran elsewhere, `loopdb fetch` brings it.\n";
        out += "After a squash, `git fetch` of the branch may be needed too.\n";
    }
    for run_match in &found.matches {
        out.push('\n');
        write_match(screen, &mut out, run_match, found.line_tick);
    }
    if found.is_of_a_line && found.line_tick.is_none() && !found.matches.is_empty() {
        out.push('\n');
        let caveat = "That is about the commit as a whole. No patch that is at hand adds this line, so somebody else may have written it.";
        screen.wrap(&mut out, "", "", caveat);
    }
    out
}

fn write_match(screen: Screen, out: &mut String, found: &RunMatch, line_tick: Option<i64>) {
    let RunMatch { run, tick, by } = found;
    let (facts, audit) = (&tick.facts, tick.facts.audit());
    let outcome = match &audit {
        Some(audit) => screen.paint(
            verdict::tone(audit.verdict),
            format_args!("green, {}", harmless(audit.verdict.as_str())),
        ),
        None if facts.gates_ok() => "green".to_owned(),
        None if facts.loop_failure().is_some() => "not judged".to_owned(),
        None => screen.paint(Tone::Bad, "red"),
    };
    let issue = screen.paint(
        Tone::Strong,
        format_args!("issue {}", fit(&run.head.issue, 40)),
    );
    let place = [
        issue,
        format!("run {}", fit(&run.head.run_id, 30)),
        fit(&facts.label(), 30),
        outcome,
    ];
    screen.flow(out, "", " · ", place);
    let mut say = |text: &str| screen.wrap(out, "  ", "  ", &harmless(text));
    if let Some(title) = &run.summary.title {
        say(title);
    }
    say(&format!("by {by}: {}", meaning(found)));
    if let Some(number) = line_tick.filter(|&number| number != tick.number) {
        say(&format!("the line itself was written at tick {number}"));
    }
    if let Some(audit) = audit.filter(|audit| !audit.reasons.is_empty()) {
        let mut named = BTreeSet::new();
        let kinds = audit.reasons.iter().map(|reason| reason.kind.as_str());
        let kinds = kinds.filter(|kind| named.insert(*kind));
        say(&format!("the audit found: {}", some_of(kinds, 5)));
    }
    *out += &format!(
        "  {}\n",
        screen.paint(Tone::Faint, phrases::show_tick(run, tick.number))
    );
}

fn meaning(RunMatch { tick, by, .. }: &RunMatch) -> String {
    let facts = &tick.facts;
    let there = facts
        .commit
        .as_deref()
        .map_or("another commit", short_commit);
    let has_untracked = facts
        .signals
        .iter()
        .any(|signal| signal.kind == SignalKind::UntrackedFiles);
    let tie = match by {
        _ if by.means_the_gates_saw_the_tree() => {
            let caveat = if has_untracked {
                ", with untracked files beside it"
            } else {
                ""
            };
            let source = if facts.origin != Origin::Observed {
                ", as was reported"
            } else {
                ""
            };
            return format!("the gates saw this very tree{caveat}{source}");
        }
        MatchedBy::Line => {
            return format!(
                "this tick wrote the line; the result is that of its worktree at {there}"
            );
        }
        MatchedBy::Trailer => "the commit's message names this run",
        _ => "the commit holds this run's change",
    };
    format!(
        "{tie}, but the gates did not see this tree; the result is that of their worktree at {there}"
    )
}
