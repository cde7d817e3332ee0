//! What to run once a tick has ended a loop, or has been given a verdict.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::phrases::{self, command_about, shell_word};
use crate::model::audit::open::OpenReason;
use crate::model::audit::standing;
use crate::model::audit::verdict::{Audit, Reason, ReasonKind, Verdict};
use crate::model::gates::gate::Gate;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::{AUDIT_STEP, StoredTick, Tick};

/// With longer gate flags than this, the command that settles a green leaves them to the reader.
const MAX_GATE_FLAGS_BYTES: usize = 400;
const BLANK_GATE_FLAGS: &str = " --gate ID=CMD …";

/// How to word a `loopdb audit` that follows a tick.
#[derive(Clone, Copy)]
pub struct AuditCommand {
    pub gates: GateSource,
    /// Whether the run's own start will not do.
    pub needs_a_base: bool,
}

/// Where that audit is to get its gates.
#[derive(Clone, Copy)]
pub enum GateSource {
    /// As flags, the config's gates would lose their other settings.
    Config,
    Tick,
    /// A fetched tick's commands are someone else's, and are never offered to be run.
    Reader,
}

pub struct NextCommand {
    /// A sentence that leads up to the command.
    pub words: &'static str,
    pub command: String,
}

/// None while the loop goes on, and where no command would help.
pub fn after(
    run: &Run,
    tick: &StoredTick,
    open: &[OpenReason],
    gates: GateSource,
) -> Option<NextCommand> {
    let facts = &tick.facts;
    let show = |words| {
        Some(NextCommand {
            words,
            command: phrases::show_tick(run, tick.number),
        })
    };
    let Some(audit) = facts.audit() else {
        return match facts.status {
            Some(Status::BudgetExhausted) if was_refused_as_uncommitted(facts) => show(
                "The work was not committed. To try again, commit it and give --new-run. This has the rest:",
            ),
            Some(Status::BudgetExhausted) => {
                show("To try again, give --new-run. This has the failures:")
            }
            Some(Status::Unconfigured) => {
                show("Configure it, and then give --new-run. This has the gates:")
            }
            None if facts.step.as_deref() == Some(AUDIT_STEP) => show("This has the failures:"),
            _ => None,
        };
    };
    let own = open.iter().filter(|it| it.found_earlier.is_none());
    let audit = audit.with_only(own);
    let needs_a_base = audit
        .reasons
        .iter()
        .any(|reason| reason.detail.contains(Reason::BROUGHT_IN));
    let next_audit = AuditCommand {
        gates,
        needs_a_base,
    };
    let (words, command) = match (audit.verdict, next_audit.to_settle(run, facts)) {
        (Verdict::Review | Verdict::Suspect, _) if needs_a_base => (
            "With the branch that the work is to join as REV, run:",
            next_audit.to_repeat(run, facts)?,
        ),
        (Verdict::Suspect, _) => (
            "Mend what is named, commit, and then run:",
            next_audit.to_repeat(run, facts)?,
        ),
        (Verdict::Unaudited, Some(settle)) => ("This settles it:", settle),
        (Verdict::Review, Some(settle)) if audit.has_reason(ReasonKind::RecheckFailed) => (
            "Mend what stopped the recheck, or add --allow recheck-failed --allow unaudited, and run:",
            settle,
        ),
        (Verdict::Review, Some(settle)) => (
            "Read what is named. This makes the checks that were left out:",
            settle,
        ),
        (Verdict::Sound | Verdict::Review | Verdict::Unaudited, None)
            if audit.complete && standing::unaccepted(open).next().is_some() =>
        {
            (
                "Read what is named. If it is right, a person accepts it with:",
                accept_command(run, open),
            )
        }
        (Verdict::Sound, _) => return Some(before_a_merge(run, &audit)),
        _ => return None,
    };
    Some(NextCommand { words, command })
}

fn was_refused_as_uncommitted(tick: &Tick) -> bool {
    let has = |kind| {
        tick.refused_audit()
            .is_some_and(|audit| audit.has_reason(kind))
    };
    has(ReasonKind::NoChange) && (has(ReasonKind::DirtyTree) || has(ReasonKind::UntrackedFiles))
}

/// For a green that is accepted, with or without waivers.
pub fn before_a_merge(run: &Run, audit: &Audit) -> NextCommand {
    NextCommand {
        words: "Before a merge, run:",
        command: merge_gate_command(run) + &waivers(audit),
    }
}

impl AuditCommand {
    /// None where there is nothing that an audit could settle.
    pub fn to_settle(self, run: &Run, tick: &Tick) -> Option<String> {
        if tick.audit()?.complete {
            None
        } else {
            self.to_repeat(run, tick)
        }
    }

    /// None if git did not know the commit of `tick`.
    pub fn to_repeat(self, run: &Run, tick: &Tick) -> Option<String> {
        tick.git.as_ref()?;
        let has_a_start = tick
            .audit()
            .map_or(run.head.start_sha256.is_some(), |audit| {
                audit.start.is_some()
            });
        let base = (!has_a_start || self.needs_a_base).then_some("REV");
        Some(self.against(base, run, tick))
    }

    pub fn against(self, base: Option<&str>, run: &Run, tick: &Tick) -> String {
        let base = base.map_or(String::new(), |base| {
            format!(" --base {}", shell_word(base))
        });
        let gates = match self.gates {
            GateSource::Config => String::new(),
            GateSource::Tick => gate_flags(tick),
            GateSource::Reader => BLANK_GATE_FLAGS.to_owned(),
        };
        format!("{}{base}{gates}", command_about("audit", run))
    }
}

fn gate_flags(tick: &Tick) -> String {
    let flag = |gate: &Gate| {
        // A terminal is shown a line end as a space, which would make another command of it.
        let command = gate
            .command
            .as_deref()
            .filter(|command| !command.contains(char::is_control));
        format!(
            " --gate {}={}",
            shell_word(&gate.id),
            command.map_or("CMD".to_owned(), shell_word)
        )
    };
    let flags: String = tick
        .gates
        .iter()
        .filter(|gate| gate.enforced())
        .map(flag)
        .collect();
    if flags.len() <= MAX_GATE_FLAGS_BYTES {
        flags
    } else {
        BLANK_GATE_FLAGS.to_owned()
    }
}

pub fn merge_gate_command(run: &Run) -> String {
    command_about("verify", run) + " --require-sound"
}

/// The command by which a person accepts those of the `open` reasons that nobody has. It is never shown to an agent.
///
/// Where there are more than a summary shows, it names none, so that `accept` shows each one and asks.
pub fn accept_command<'a>(run: &Run, open: impl IntoIterator<Item = &'a OpenReason>) -> String {
    const MAX_IDS: usize = 5;
    let unaccepted = open.into_iter().filter(|it| it.accepted.is_none());
    let ids: IndexSet<String> = unaccepted.map(|it| shell_word(&it.id)).collect();
    let command = command_about("accept", run);
    if ids.len() > MAX_IDS {
        return command;
    }
    format!("{command} {} --why TEXT", Vec::from_iter(ids).join(" "))
}

pub fn waivers(audit: &Audit) -> String {
    let kinds: BTreeSet<&str> = audit
        .reasons
        .iter()
        .map(|reason| reason.kind.as_str())
        .collect();
    kinds
        .into_iter()
        .map(|kind| format!(" --allow {}", shell_word(kind)))
        .collect()
}
