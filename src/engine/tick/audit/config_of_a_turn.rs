//! What a turn did to `loop.json`.
//!
//! The turn itself is judged by the config of its start. But the next turn starts from what this one left, so a
//! weakened gate or a change under `audit` is a reason, which stays open.

use crate::audit::change::Change;
use crate::audit::findings::AuditFindings;
use crate::engine::gates::plan::can_block;
use crate::engine::tick::request::TickRequest;
use crate::engine::workspace::{CONFIG_NAME, Workspace};
use crate::input::config::{Config, Document};
use crate::input::decode;
use crate::model::error::Result;
use crate::model::findings::place::Place;
use crate::model::findings::verdict::ReasonKind;
use crate::model::gates::gate::GateSpec;
use crate::model::text::clip;

const MAX_COMMAND_CHARS: usize = 100;

/// Adds a finding for each way in which the turn has weakened `loop.json`. It does nothing outside the hook.
pub fn check(request: &TickRequest, change: &Change, findings: &mut AuditFindings) {
    let workspace = request.plan.workspace;
    let Some(noted) = &request.plan.options.audit.noted_start else {
        return;
    };
    let path = workspace.config_in_git();
    if let Some(path) = path.as_ref().filter(|path| change.paths.contains(path)) {
        let [then, now] =
            [change.start, change.end].map(|it| it.read(path).map(decode::typed_text));
        for (kind, detail) in weakenings(workspace, then.as_deref(), now.as_deref()) {
            let place = Place {
                path: path.clone(),
                line: 1,
                ..Place::default()
            };
            findings.add_at(kind, detail, place);
        }
        return;
    }
    // The file may be ignored, or lie in the primary checkout.
    let repository = workspace.repository.as_ref();
    let is_in_the_tree = path.is_some_and(|path| change.end.has(&path) || change.start.has(&path))
        && repository.is_some_and(|it| it.config_root() == it.worktree.as_deref());
    if !is_in_the_tree {
        let (then, now) = (noted.config_then.as_deref(), noted.config_now.as_deref());
        for (kind, detail) in weakenings(workspace, then, now) {
            findings.add(kind, detail);
        }
    }
}

/// Compares two texts of `loop.json`. A text is `None` if there was no such file.
fn weakenings(
    workspace: &Workspace,
    then: Option<&str>,
    now: Option<&str>,
) -> Vec<(ReasonKind, String)> {
    let read = |text: Option<&str>| -> Result<Config> {
        let document =
            text.map(|it| Document::from_json(CONFIG_NAME.to_owned(), it, &workspace.warnings));
        workspace.config_from(document.transpose()?.as_ref())
    };
    if then == now {
        return Vec::new();
    }
    let Ok(then) = read(then) else {
        return Vec::new();
    };
    let now = match read(now) {
        Ok(now) => now,
        Err(error) => {
            let detail =
                format!("{CONFIG_NAME} can no longer be read, so no gate would run; {error}");
            return vec![(ReasonKind::GateWeakened, detail)];
        }
    };
    let blocking = then.gates.iter().filter(|gate| can_block(gate));
    let mut found: Vec<_> = blocking
        .filter_map(|gate| {
            let how = how_weakened(gate, &now.gates)?;
            let detail = format!("the gate {} {how}; see {CONFIG_NAME}", gate.id);
            Some((ReasonKind::GateWeakened, detail))
        })
        .collect();
    if (&then.audit, then.turns_audit_off) != (&now.audit, now.turns_audit_off) {
        let detail = format!("the rules of the audit were changed; see `audit` in {CONFIG_NAME}");
        found.push((ReasonKind::SetupChanged, detail));
    }
    found
}

/// Says what became of a blocking gate. It gives `None` if some gate still blocks on the same command, even under
/// another id.
fn how_weakened(gate: &GateSpec, now: &[GateSpec]) -> Option<String> {
    if now
        .iter()
        .any(|other| other.run == gate.run && can_block(other))
    {
        return None;
    }
    Some(match now.iter().find(|other| other.id == gate.id) {
        None => "was removed".to_owned(),
        Some(other) if !can_block(other) => "no longer blocks".to_owned(),
        Some(other) => format!(
            "ran `{}` and would now run `{}`",
            clip(&gate.run, MAX_COMMAND_CHARS),
            clip(&other.run, MAX_COMMAND_CHARS)
        ),
    })
}
