//! The commands that a message tells its reader to run next.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::phrases::{command_about, shell_word};
use super::style::{Screen, Tone, harmless};
use crate::model::audit::standing;
use crate::model::findings::open::OpenReason;
use crate::model::findings::verdict::{Audit, Reason, ReasonKind, Verdict};
use crate::model::gates::gate::Gate;
use crate::model::ledger::decision::Status;
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;

/// If the gates' flags would be longer than this, the reader is left to fill them in.
const MAX_GATE_FLAGS_BYTES: usize = 400;
const BLANK_GATE_FLAGS: &str = " --gate ID=CMD …";
const MAX_IDS_TO_ACCEPT: usize = 5;
pub const FIX_AND_CHECK_AGAIN: &str = "Fix what is named, commit, and check again:";

/// How to word a `loopdb audit` that follows a tick.
#[derive(Clone, Copy)]
pub struct AuditCommand {
    pub gates: GateSource,
    /// True if the run's own start will not do, as after a rebase.
    pub needs_a_base: bool,
}

/// Where that audit is to get its gates.
#[derive(Clone, Copy)]
pub enum GateSource {
    /// The config has them. Given as flags, they would lose their other settings.
    Config,
    /// The command repeats the tick's gates as flags.
    Tick,
    /// The reader fills them in. A fetched tick's commands are someone else's, and are never offered to be run.
    Reader,
}

/// A command to paste, with the sentence that leads up to it.
pub struct NextCommand {
    pub words: &'static str,
    pub command: String,
}

impl NextCommand {
    pub fn new(words: &'static str, command: String) -> Self {
        Self { words, command }
    }
}

/// Returns the last paragraph of a message. Each command has a line of its own and is not wrapped, so it can be copied.
pub fn text(screen: Screen, commands: &[NextCommand]) -> String {
    let mut out = String::new();
    if !commands.is_empty() {
        out.push('\n');
    }
    for NextCommand { words, command } in commands {
        screen.wrap(&mut out, "", "", words);
        out += &format!("  {}\n", screen.paint(Tone::Strong, harmless(command)));
    }
    out
}

/// Says what to do after a tick that is not green. `show` is the command that shows that tick.
pub fn after_a_red(tick: &Tick, show: String) -> Option<NextCommand> {
    let refused = tick.refused_audit();
    let is_uncommitted = refused.is_some_and(has_uncommitted_work);
    let words = match tick.status {
        Some(Status::Continue) if is_uncommitted => {
            "Commit the work, and then record the next iteration. For the details:"
        }
        Some(Status::Continue) => {
            "Have the agent fix this, and then record the next iteration. For the details:"
        }
        Some(Status::BudgetExhausted) if is_uncommitted => {
            "The work was not committed. Commit it, and repeat your command with --new-run. For the details:"
        }
        Some(Status::BudgetExhausted) => {
            "To try again, repeat your command with --new-run. To see what failed:"
        }
        Some(Status::Unconfigured) => {
            "Give that gate a command, and repeat yours with --new-run. For the details:"
        }
        None if tick.gates.iter().any(Gate::blocking) => "To see what failed:",
        Some(Status::Done | Status::Other(_)) | None => return None,
    };
    Some(NextCommand::new(words, show))
}

/// Says what to do after a green `tick`, given its `audit` and the reasons that are `open` against its tree.
pub fn after_a_green(
    run: &Run,
    tick: &Tick,
    audit: &Audit,
    open: &[OpenReason],
    gates: GateSource,
) -> Vec<NextCommand> {
    let audit = audit.with_only(open.iter().filter(|it| it.found_earlier.is_none()));
    let is_brought_in = |reason: &Reason| reason.detail.contains(Reason::BROUGHT_IN);
    let needs_a_base = audit.reasons.iter().any(is_brought_in);
    let audit_again = |words| {
        let command = AuditCommand {
            gates,
            needs_a_base,
        };
        Some(NextCommand::new(words, command.to_repeat(run, tick)?))
    };
    let can_be_accepted = audit.complete && standing::unaccepted(open).next().is_some();
    let accept = can_be_accepted.then(|| to_accept(run, open));

    let commands = match audit.verdict {
        Verdict::Review | Verdict::Suspect if needs_a_base => vec![audit_again(
            "To check this work alone, give the branch that it will join as REV:",
        )],
        Verdict::Suspect if has_uncommitted_work(&audit) => vec![audit_again(
            "Commit all of the work, and then check it again:",
        )],
        Verdict::Suspect => vec![audit_again(FIX_AND_CHECK_AGAIN), accept],
        Verdict::Review if !audit.complete && audit.has_reason(ReasonKind::RecheckFailed) => {
            vec![audit_again(
                "Fix what stopped the check, or add --allow recheck-failed --allow unaudited, and then check again:",
            )]
        }
        Verdict::Review | Verdict::Unaudited if !audit.complete => {
            vec![audit_again("To make the checks that were left out:")]
        }
        Verdict::Review => vec![audit_again(FIX_AND_CHECK_AGAIN), accept],
        Verdict::Sound if accept.is_none() => vec![Some(before_a_merge(run, &audit))],
        Verdict::Sound | Verdict::Unaudited => vec![accept],
        Verdict::Other(_) => Vec::new(),
    };
    commands.into_iter().flatten().collect()
}

fn has_uncommitted_work(audit: &Audit) -> bool {
    audit.has_reason(ReasonKind::DirtyTree) || audit.has_reason(ReasonKind::UntrackedFiles)
}

/// Returns the merge gate's command for a green that was let through. It waives the reasons that `audit` still has.
pub fn before_a_merge(run: &Run, audit: &Audit) -> NextCommand {
    let kinds: BTreeSet<&str> = audit.reasons.iter().map(|it| it.kind.as_str()).collect();
    let waivers = kinds.into_iter().map(shell_word);
    let waivers: String = waivers.map(|kind| format!(" --allow {kind}")).collect();
    merge_gate(&format!(
        "{} --require-sound{waivers}",
        command_about("verify", run)
    ))
}

pub fn merge_gate(command: &str) -> NextCommand {
    NextCommand::new("Just before you merge, confirm it:", command.to_owned())
}

/// Returns the command by which a person accepts those of the `open` reasons that nobody has. No brief shows it.
pub fn to_accept<'a>(run: &Run, open: impl IntoIterator<Item = &'a OpenReason>) -> NextCommand {
    to_accept_with(command_about("accept", run), open)
}

/// Is like [`to_accept`], given the beginning of the command, such as `loopdb accept 42`.
///
/// If there are many reasons it names none, so that `accept` shows each one and asks.
pub fn to_accept_with<'a>(
    command: String,
    open: impl IntoIterator<Item = &'a OpenReason>,
) -> NextCommand {
    let unaccepted = open.into_iter().filter(|it| it.accepted.is_none());
    let ids: IndexSet<String> = unaccepted.map(|it| shell_word(&it.id)).collect();
    let words = match ids.len() {
        1 => "If the change is right as it is, accept the reason and say why:",
        ..=MAX_IDS_TO_ACCEPT => {
            "If the changes are right as they are, accept the reasons and say why:"
        }
        _ => return NextCommand::new("To read the reasons and accept them one by one:", command),
    };
    let ids = Vec::from_iter(ids).join(" ");
    NextCommand::new(words, format!("{command} {ids} --why TEXT"))
}

impl AuditCommand {
    /// Returns the command that audits the work of `tick` again, or None if git did not know its commit.
    pub fn to_repeat(self, run: &Run, tick: &Tick) -> Option<String> {
        tick.git.as_ref()?;
        let has_a_start = match tick.audit() {
            Some(audit) => audit.start.is_some(),
            None => run.head.start_sha256.is_some(),
        };
        let base = (!has_a_start || self.needs_a_base).then_some("REV");
        Some(self.against(base, run, tick))
    }

    /// Returns the command with `--base`, if one is given.
    pub fn against(self, base: Option<&str>, run: &Run, tick: &Tick) -> String {
        let base = base.map(|base| format!(" --base {}", shell_word(base)));
        let gates = match self.gates {
            GateSource::Config => String::new(),
            GateSource::Tick => {
                let gates = tick.gates.iter().filter(|gate| gate.enforced());
                gate_flags(gates.map(|gate| (gate.id.as_str(), gate.command.as_deref())))
            }
            GateSource::Reader => BLANK_GATE_FLAGS.to_owned(),
        };
        format!(
            "{}{}{gates}",
            command_about("audit", run),
            base.unwrap_or_default()
        )
    }
}

/// Returns ` --gate ID=CMD` for each id and command.
pub fn gate_flags<'a>(gates: impl Iterator<Item = (&'a str, Option<&'a str>)>) -> String {
    let flag = |(id, command): (&str, Option<&str>)| {
        // A line end would be shown as a space, and that would make it another command.
        let command = command.filter(|command| !command.contains(char::is_control));
        let command = command.map_or("CMD".to_owned(), shell_word);
        format!(" --gate {}={command}", shell_word(id))
    };
    let flags: String = gates.map(flag).collect();
    if flags.len() <= MAX_GATE_FLAGS_BYTES {
        flags
    } else {
        BLANK_GATE_FLAGS.to_owned()
    }
}
