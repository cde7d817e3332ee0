//! The answer of a command that has recorded a tick, and its JSON form, which is keel's `keel.loop.v1` document.
//! `answer_text.rs` puts it in words.

use serde_json::{Value, json};

use super::next_step::GateSource;
use super::{tick_json, verdict};
use crate::model::audit::acceptance::Acceptance;
use crate::model::audit::old_failures::OldFailures;
use crate::model::audit::standing;
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::Verdict;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{AUDIT_STEP, StoredTick, Tick};

pub const SCHEMA_VERSION: &str = "keel.loop.v1";

/// A tick that `record`, `run`, `audit` or the hook has recorded, with all that is needed to tell the caller about it.
pub struct Answer {
    pub run: Run,
    pub tick: StoredTick,
    /// The prompt for the next iteration, if the caller asked for one and the loop goes on.
    pub brief: Option<String>,
    /// True if the tick had been recorded before, so that this call wrote nothing.
    pub replayed: bool,
    /// The tick's own reasons and those that are still open from earlier ticks, with the acceptances that count.
    pub open: Vec<OpenReason>,
    /// For each red gate, the tests that were already failing at the start, whether or not the gate was let through.
    pub old_failures: Vec<OldFailures>,
    /// Which greens the caller lets through.
    pub acceptance: Acceptance,
    /// Where a later `loopdb audit` would get its gates.
    pub gates: GateSource,
}

impl Answer {
    /// Returns keel's document. `prompt_file` is where the brief was written, if not to stdout.
    pub fn json(&self, prompt_file: Option<&str>) -> Value {
        let (head, facts) = (&self.run.head, &self.tick.facts);
        let mut decision = facts.decision(&head.policy);
        if let Some(decision) = decision.as_mut().filter(|_| self.ends_as_suspect()) {
            decision.blocked = true;
        }
        json!({
            "schema_version": SCHEMA_VERSION,
            "policy": head.policy,
            "decision": decision,
            "gates": facts.gates.iter().map(tick_json::keel_gate).collect::<Vec<_>>(),
            "brief": self.brief,
            "prompt_file": self.brief.as_ref().map(|_| prompt_file.unwrap_or("-")),
            "next_action": self.next_action(),
            "issue": head.issue,
            "run_id": head.run_id,
            "tick": self.tick.number,
            "commit": facts.commit,
            "replayed": self.replayed,
            "signals": facts.signals.iter().map(tick_json::signal).collect::<Vec<_>>(),
            "digest": facts.digest.labelled(),
            "audit": verdict::json(&self.tick),
            "refused_audit": verdict::refused_json(&self.tick),
            "open_reasons": self.open,
        })
    }

    /// Returns true if the command must fail, although the gates may be green.
    pub fn is_refused(&self) -> bool {
        self.acceptance.refuses(&self.as_it_stands())
    }

    /// Returns the reasons that this tick found, whether or not they are accepted.
    pub fn own_reasons(&self) -> impl Iterator<Item = &OpenReason> + Clone {
        self.open.iter().filter(|it| it.found_earlier.is_none())
    }

    /// Returns the reasons that earlier ticks found, and that nobody has accepted.
    pub fn open_from_earlier_ticks(&self) -> impl Iterator<Item = &OpenReason> {
        standing::unaccepted(&self.open).filter(|open| open.found_earlier.is_some())
    }

    pub fn is_of_an_audit(&self) -> bool {
        self.tick.facts.step.as_deref() == Some(AUDIT_STEP)
    }

    /// Returns the tick without the reasons that a person has accepted.
    ///
    /// If a loop requires a sound green, the reasons that are still open from earlier ticks are added, as the merge
    /// gate would count them. `audit` answers only for its own findings.
    fn as_it_stands(&self) -> Tick {
        let mut tick = self.tick.facts.clone();
        let counts_earlier = self.acceptance.requires_sound() && !self.is_of_an_audit();
        let counts = |open: &&OpenReason| open.found_earlier.is_none() || counts_earlier;
        if let Some(audit) = self.tick.facts.audit() {
            tick.audit = Some(audit.with_only(self.open.iter().filter(counts)));
        }
        tick
    }

    fn ends_as_suspect(&self) -> bool {
        let audit = self.tick.facts.audit();
        audit.is_some_and(|audit| audit.verdict == Verdict::Suspect) && self.is_refused()
    }
}
