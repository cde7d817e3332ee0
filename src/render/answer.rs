//! What `record` answers: keel's `keel.loop.v1` document, or a short summary.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::next_step::{GateSource, NextCommand};
use super::style::{Screen, harmless};
use super::timeline::TimelineEntry;
use super::{finding, next_step, tick_json, verdict};
use crate::model::audit::acceptance::Acceptance;
use crate::model::audit::old_failures::OldFailures;
use crate::model::audit::open::OpenReason;
use crate::model::audit::standing;
use crate::model::audit::verdict::Verdict;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{AUDIT_STEP, StoredTick, Tick};
use crate::model::text::{count, some_of};

pub const SCHEMA_VERSION: &str = "keel.loop.v1";

pub struct Answer {
    pub run: Run,
    pub tick: StoredTick,
    pub brief: Option<String>,
    pub replayed: bool,
    /// The tick's own reasons and those that are still open from earlier ticks, with the acceptances that count.
    pub open: Vec<OpenReason>,
    /// Of each red gate that was compared with the start and has any, whether or not it was let through.
    pub old_failures: Vec<OldFailures>,
    /// Which greens the caller lets through.
    pub acceptance: Acceptance,
    pub gates: GateSource,
}

impl Answer {
    /// `prompt_file` is where the brief was written, if not to stdout.
    pub fn json(&self, prompt_file: Option<&str>) -> Value {
        let (head, facts) = (&self.run.head, &self.tick.facts);
        let mut decision = facts.decision(&head.policy);
        if let Some(decision) = decision.as_mut().filter(|_| self.ends_as_suspect()) {
            decision.blocked = true;
        }
        json!({
            "schema_version": SCHEMA_VERSION, "policy": head.policy, "decision": decision,
            "gates": facts.gates.iter().map(tick_json::keel_gate).collect::<Vec<_>>(),
            "brief": self.brief, "prompt_file": self.brief.as_ref().map(|_| prompt_file.unwrap_or("-")),
            "next_action": self.next_action(), "issue": head.issue, "run_id": head.run_id, "tick": self.tick.number,
            "commit": facts.commit, "replayed": self.replayed,
            "signals": facts.signals.iter().map(tick_json::signal).collect::<Vec<_>>(),
            "digest": facts.digest.labelled(), "audit": verdict::json(&self.tick),
            "refused_audit": verdict::refused_json(&self.tick), "open_reasons": self.open,
        })
    }

    pub fn entry(&self, screen: Screen) -> String {
        let mut out = String::new();
        TimelineEntry {
            screen,
            policy: &self.run.head.policy,
            tick: &self.tick,
            before: None,
            continues: false,
        }
        .write(&mut out);
        let earlier: Vec<_> = self.open_from_earlier_ticks().collect();
        if !earlier.is_empty() {
            out += "Still open from earlier work:\n";
            out += &finding::list(earlier, screen, "  ");
        }
        out
    }

    pub fn summary(&self, screen: Screen) -> String {
        let out = self.entry(screen);
        out + &self.closing_words(screen)
    }

    /// [`Self::next_action`] for a terminal, where a command must not be wrapped.
    pub fn closing_words(&self, screen: Screen) -> String {
        let replayed = if self.replayed {
            " This was recorded before, so nothing was written."
        } else {
            ""
        };
        let next = self.next_command();
        let lead = next
            .as_ref()
            .map(|next| format!(" {}", next.words))
            .unwrap_or_default();
        let mut out = String::new();
        screen.wrap(
            &mut out,
            "",
            "",
            &harmless(&format!("{}{replayed}{lead}", self.outcome())),
        );
        out.extend(next.map(|next| format!("  {}\n", harmless(&next.command))));
        out
    }

    /// Whether the command must fail, although the gates may be green.
    pub fn is_refused(&self) -> bool {
        self.acceptance.refuses(&self.as_it_stands())
    }

    /// The tick without the reasons that a person has accepted. Where a loop requires a sound green, it also has those
    /// that are still open from earlier ticks, as the merge gate would count them. `audit` answers for its own findings.
    fn as_it_stands(&self) -> Tick {
        let mut tick = self.tick.facts.clone();
        let counts_earlier =
            self.acceptance.requires_sound() && tick.step.as_deref() != Some(AUDIT_STEP);
        let counts = |open: &&OpenReason| open.found_earlier.is_none() || counts_earlier;
        if let Some(audit) = self.tick.facts.audit() {
            tick.audit = Some(audit.with_only(self.open.iter().filter(counts)));
        }
        tick
    }

    /// Those that nobody has accepted.
    pub fn open_from_earlier_ticks(&self) -> impl Iterator<Item = &OpenReason> {
        standing::unaccepted(&self.open).filter(|open| open.found_earlier.is_some())
    }

    fn ends_as_suspect(&self) -> bool {
        let is_suspect = self
            .tick
            .facts
            .audit()
            .is_some_and(|audit| audit.verdict == Verdict::Suspect);
        is_suspect && self.is_refused()
    }

    /// Whether it is a green that `--require-sound` lets through.
    fn is_let_through(&self) -> bool {
        self.acceptance.requires_sound() && !self.is_refused()
    }

    fn next_command(&self) -> Option<NextCommand> {
        let is_waived = |open: &OpenReason| self.acceptance.waivers.cover(&open.reason);
        let can_be_merged = self.is_let_through() && self.open_from_earlier_ticks().all(is_waived);
        let audit = self.tick.facts.audit().filter(|_| can_be_merged);
        match audit.map(|audit| audit.with_only(&self.open)) {
            Some(audit) => Some(next_step::before_a_merge(&self.run, &audit)),
            None => next_step::after(&self.run, &self.tick, &self.open, self.gates),
        }
    }

    /// [`Self::outcome`], and what to run next.
    pub fn next_action(&self) -> String {
        match self.next_command() {
            Some(next) => format!("{} {} {}", self.outcome(), next.words, next.command),
            None => self.outcome(),
        }
    }

    /// The decision, and a green's verdict.
    pub fn outcome(&self) -> String {
        let earlier = match self.open_from_earlier_ticks().count() {
            0 => String::new(),
            1 => " 1 reason is still open from earlier work.".to_owned(),
            many => format!(" {many} reasons are still open from earlier work."),
        };
        // An audit decides nothing, so its verdict comes first.
        let is_an_audit = self.tick.facts.step.as_deref() == Some(AUDIT_STEP);
        let outcome = match self.verdict_in_words() {
            Some(verdict) if is_an_audit => verdict,
            Some(verdict) => format!("{} {verdict}", self.decision_in_words()),
            None => self.decision_in_words(),
        };
        outcome + &self.acceptances_that_do_not_count() + &earlier
    }

    /// The tick is shown with every acceptance that the store has, but `audit` counts only those that were made here.
    fn acceptances_that_do_not_count(&self) -> String {
        let unaccepted = standing::unaccepted(&self.open);
        match unaccepted
            .filter(|it| self.tick.accepted.contains_key(&it.id))
            .count()
        {
            0 => String::new(),
            some => format!(
                " An audit counts only acceptances made in this store, so not the {} from elsewhere.",
                count(some, "acceptance")
            ),
        }
    }

    /// None unless the tick is green.
    fn verdict_in_words(&self) -> Option<String> {
        let facts = &self.tick.facts;
        let audit = facts.audit()?;
        let own = self.open.iter().filter(|it| it.found_earlier.is_none());
        let standing = audit.with_only(own);
        let kinds = standing.reasons.iter().map(|reason| reason.kind.as_str());
        let kinds = some_of(kinds.collect::<BTreeSet<_>>(), 5);
        let stored = audit.verdict;
        Some(match standing.verdict {
            _ if stored == Verdict::Sound => "The green is sound.".to_owned(),
            _ if audit.complete && self.has_only_accepted_reasons() => {
                format!("The verdict is {stored}, and each reason has been accepted.")
            }
            _ if self.is_let_through() => {
                format!("The verdict is {stored}, and --allow accepts this green.")
            }
            Verdict::Unaudited if facts.git.is_none() => {
                "The green is unaudited, since an audit needs a commit that git knows.".to_owned()
            }
            Verdict::Unaudited => "The green is unaudited.".to_owned(),
            Verdict::Review => format!("The green needs review ({kinds})."),
            worse => {
                let opening = if facts.iteration.is_some() {
                    "But the"
                } else {
                    "The"
                };
                format!("{opening} green is {worse} ({kinds}): do not merge it as it is.")
            }
        })
    }

    fn has_only_accepted_reasons(&self) -> bool {
        let mut own = self.open.iter().filter(|it| it.found_earlier.is_none());
        own.clone().next().is_some() && own.all(|it| it.accepted.is_some())
    }

    fn decision_in_words(&self) -> String {
        let Some(decision) = self.tick.facts.decision(&self.run.head.policy) else {
            let red = self
                .tick
                .facts
                .gates
                .iter()
                .filter(|gate| gate.blocking())
                .map(|gate| &gate.id);
            return match some_of(red, 5) {
                red if !red.is_empty() && self.tick.facts.step.as_deref() == Some(AUDIT_STEP) => {
                    format!("There is no green to audit, since this is red: {red}.")
                }
                _ => "The step is recorded; it spent no iteration and decides nothing.".to_owned(),
            };
        };
        let (iteration, red) = (decision.iteration, some_of(&decision.blocking, 5));
        match decision.status {
            Status::Done if decision.deferred.is_empty() => {
                format!("No gate is blocking at iteration {iteration}, so the loop is done.")
            }
            Status::Done => format!(
                "No gate is blocking at iteration {iteration}, so the loop is done; deferred and still to be judged: {}.",
                some_of(&decision.deferred, 5)
            ),
            Status::Continue => {
                let of_budget = decision
                    .budget
                    .map(|budget| format!(" of {budget}"))
                    .unwrap_or_default();
                format!(
                    "Run iteration {}{of_budget} to fix {red}.",
                    iteration.saturating_add(1)
                )
            }
            Status::BudgetExhausted => {
                format!("The budget is spent with {red} still red, so the issue is blocked.")
            }
            Status::Other(word) => {
                format!("The decision is `{word}`, which only a newer loopdb can act on.")
            }
            Status::Unconfigured => {
                format!(
                    "The issue is blocked until a command is configured for {}.",
                    some_of(&decision.unconfigured, 5)
                )
            }
        }
    }
}
