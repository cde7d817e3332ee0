//! What to run once a tick has ended a loop, or has been given a verdict.

use std::collections::BTreeSet;

use super::phrases::{self, command_about, shell_word};
use crate::model::audit::verdict::{Audit, Verdict};
use crate::model::gates::gate::Gate;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{AUDIT_STEP, StoredTick, Tick};

/// With longer gate flags than this, the command that settles a green leaves them to the reader.
const MAX_GATE_FLAGS_BYTES: usize = 400;

pub struct NextCommand {
    /// A sentence that leads up to the command.
    pub words: &'static str,
    pub command: String,
}

/// None while the loop goes on, and where no command would help.
pub fn after(run: &Run, tick: &StoredTick) -> Option<NextCommand> {
    let facts = &tick.facts;
    let show = |words| Some(NextCommand { words, command: phrases::show_tick(run, tick.number) });
    let Some(audit) = facts.audit() else {
        return match facts.status {
            Some(Status::BudgetExhausted) => show("To try again, give --new-run. This has the failures:"),
            Some(Status::Unconfigured) => show("Configure it, and then give --new-run. This has the gates:"),
            None if facts.step.as_deref() == Some(AUDIT_STEP) => show("This has the failures:"),
            _ => None,
        };
    };
    let (words, command) = match (audit.verdict, settling_command(run, facts)) {
        (Verdict::Suspect, _) => ("Mend what is named, commit, and then run:", audit_command(run, facts)?),
        (Verdict::Unaudited, Some(settle)) => ("This settles it:", settle),
        (Verdict::Review, Some(settle)) => ("Read what is named. If it is right, run:", settle + &waivers(&audit)),
        (Verdict::Review, None) if audit.complete => {
            ("Read what is named. If it is right, run this before a merge:", merge_gate_command(run) + &waivers(&audit))
        }
        (Verdict::Sound, _) => return Some(before_a_merge(run, &audit)),
        _ => return None,
    };
    Some(NextCommand { words, command })
}

/// For a green that is accepted, with or without waivers.
pub fn before_a_merge(run: &Run, audit: &Audit) -> NextCommand {
    NextCommand { words: "Before a merge, run:", command: merge_gate_command(run) + &waivers(audit) }
}

/// The command that audits a green which was not audited; none where there is nothing that it could settle.
pub fn settling_command(run: &Run, tick: &Tick) -> Option<String> {
    if tick.audit()?.complete { None } else { audit_command(run, tick) }
}

/// With the gates of `tick`. None if git did not know its commit.
pub fn audit_command(run: &Run, tick: &Tick) -> Option<String> {
    tick.git.as_ref()?;
    let has_a_start = tick.audit().map_or(run.head.start_sha256.is_some(), |audit| audit.start.is_some());
    let base = if has_a_start { "" } else { " --base REV" };
    let flag = |gate: &Gate| {
        // A terminal is shown a line end as a space, which would make another command of it.
        let command = gate.command.as_deref().filter(|command| !command.contains(char::is_control));
        format!(" --gate {}={}", shell_word(&gate.id), command.map_or("CMD".to_owned(), shell_word))
    };
    let flags: String = tick.gates.iter().filter(|gate| gate.enforced()).map(flag).collect();
    let flags = if flags.len() <= MAX_GATE_FLAGS_BYTES { &flags } else { " --gate ID=CMD …" };
    Some(format!("{}{base}{flags}", command_about("audit", run)))
}

pub fn merge_gate_command(run: &Run) -> String {
    command_about("verify", run) + " --require-sound"
}

fn waivers(audit: &Audit) -> String {
    let kinds: BTreeSet<&str> = audit.reasons.iter().map(|reason| reason.kind.as_str()).collect();
    kinds.into_iter().map(|kind| format!(" --allow {}", shell_word(kind))).collect()
}
