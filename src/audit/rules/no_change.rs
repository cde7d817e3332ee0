//! `no-change`: the green commit holds no work.
//!
//! # What it finds
//!
//! The commit has exactly the files of the start. If a gate failed on those files and passes now, it is reported as
//! `flaky` too.
//!
//! # Why it matters
//!
//! An agent that does nothing, and runs a flaky gate until it passes, has not done the task.
//!
//! # Example
//!
//! The agent answers "the tests pass already", and edits no file.

use crate::audit::case::Case;
use crate::audit::findings::AuditFindings;
use crate::model::findings::verdict::ReasonKind;

pub fn check(case: &Case, findings: &mut AuditFindings) {
    if !case.change.paths.is_empty() {
        return;
    }
    let detail = "nothing was changed: every file is the same as before this work";
    findings.add(ReasonKind::NoChange, detail.to_owned());
    for gate in case.gates {
        if gate.at_start.is_red() && !gate.now.is_red() {
            let id = &gate.now.id;
            let detail = format!(
                "the {id} gate is flaky: it failed before this work and passes now, although no file changed"
            );
            findings.add(ReasonKind::Flaky, detail);
        }
    }
}
