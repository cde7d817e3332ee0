//! A green's verdict, as every output shows it.

use serde_json::{Value, json};

use super::phrases::shell_word;
use super::style::Tone;
use crate::model::audit::verdict::{Audit, Verdict};
use crate::model::gates::gate::Gate;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;
use crate::model::text::short_commit;

/// With longer gate flags than this, the command that settles a green leaves them to the reader.
const MAX_GATE_FLAGS_BYTES: usize = 400;

/// Null for a tick that is not green.
pub fn json(audit: Option<&Audit>) -> Value {
    json!(audit.map(|audit| json!({"verdict": audit.verdict, "start": audit.start, "reasons": audit.reasons})))
}

pub fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Sound => Tone::Good,
        Verdict::Unaudited => Tone::Faint,
        Verdict::Review => Tone::Caution,
        Verdict::Suspect | Verdict::Other(_) => Tone::Bad,
    }
}

/// Goes on from the verdict's word. `plain` makes the start's id fit to show.
pub fn meaning(audit: &Audit, plain: impl Fn(&str) -> String) -> String {
    let start = audit.start.as_deref().map(|commit| plain(short_commit(commit)));
    let start = start.as_deref();
    let since = start.map(|start| format!(" (start: {start})")).unwrap_or_default();
    match audit.verdict {
        Verdict::Sound => format!("held to its start, {}, and nothing was found", start.unwrap_or("unknown")),
        Verdict::Unaudited => format!("nothing was found, but it was not held to a baseline in full{since}"),
        Verdict::Review => format!("a person should read what is named here{since}"),
        Verdict::Suspect => format!("there is evidence that the green was not earned{since}"),
        Verdict::Other(_) => format!("a later loopdb gave this verdict{since}"),
    }
}

/// The command that audits a green which was not audited; none where there is nothing that it could settle.
pub fn settling_command(run: &Run, tick: &Tick) -> Option<String> {
    let audit = tick.audit().filter(|audit| !audit.complete && tick.git.is_some())?;
    let (head, mut command) = (&run.head, format!("loopdb audit {}", shell_word(&run.head.issue)));
    if head.run_id != head.uid {
        command += &format!(" --run-id {}", shell_word(&head.run_id));
    }
    if audit.start.is_none() {
        command += " --base REV";
    }
    let flag = |gate: &Gate| {
        format!(" --gate {}={}", shell_word(&gate.id), gate.command.as_deref().map_or("CMD".to_owned(), shell_word))
    };
    let flags: String = tick.gates.iter().filter(|gate| gate.enforced()).map(flag).collect();
    Some(command + if flags.len() <= MAX_GATE_FLAGS_BYTES { &flags } else { " --gate ID=CMD …" })
}
