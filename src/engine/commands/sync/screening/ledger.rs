//! Screening the part of a run that is always pushed: its head, its start and the facts of its
//! ticks.

use super::file_search::Sought;
use super::mentions::RunScope;
use super::rules::ScreeningRules;
use super::{details, secrets};
use crate::engine::commands::sync::withheld::{Objection, WithholdingCause};
use crate::model::audit::start::Start;
use crate::model::findings::verdict::Audit;
use crate::model::formats::archive::{self, ArchivedStart, Entry};
use crate::model::ledger::run::Run;
use crate::model::ledger::tick::Tick;

pub fn objection(rules: &ScreeningRules, run: &Run) -> Objection {
    let mut objection = None;
    let scope = rules.scope_of(run)?;
    rules.store.dump_for_sharing(run, false, &mut |entry| {
        if let (None, Some(scope)) = (&objection, &scope) {
            objection = uncommitted_in(scope, &entry)?;
        }
        let line = serde_json::json!(archive::to_line(entry));
        // A secret takes the place of any other objection. It is more urgent, and committing does
        // not mend it.
        if secrets::holds_a_secret(&rules.redactor, "", &line) {
            objection = Some(WithholdingCause::Secret);
        }
        Ok(())
    })?;
    Ok(objection)
}

fn uncommitted_in(scope: &RunScope, entry: &Entry) -> Objection {
    let (tick, start) = match entry {
        Entry::Run { start, .. } => (None, start),
        Entry::Tick { facts, start, .. } => (Some(&**facts), start),
        _ => return Ok(None),
    };
    let mut texts = start.as_ref().map(names_in_start).unwrap_or_default();
    if let Some(tick) = tick {
        let signals = tick.signals.iter().map(|signal| &signal.detail);
        let reasons = tick.audit.iter().flat_map(Audit::findings);
        let reasons: Vec<&String> = reasons.map(|reason| &reason.detail).collect();
        for detail in signals.chain(reasons.clone()) {
            if let Some(cause) = details::listed_names(scope, detail)? {
                return Ok(Some(cause));
            }
            texts.push(detail.clone());
        }
        for detail in reasons {
            if let Some(cause) = details::quoted_source(scope.committed(), tick, detail) {
                return Ok(Some(cause));
            }
        }
        // An agent may quote whatever it has read.
        let agents_words = tick.blocked.as_deref().unwrap_or_default();
        if let Some(cause) = scope.search(agents_words, Sought::NamesAndLines, Some(tick))? {
            return Ok(Some(cause));
        }
        texts.extend(names_in_tick(tick));
    }
    scope.search(&texts.join("\n"), Sought::Names, tick)
}

/// The tests and files that the gates named at the start. They may be private, since a gate also
/// runs on untracked files.
fn names_in_start(start: &ArchivedStart) -> Vec<String> {
    let baseline = Start::from_record(&start.record)
        .ok()
        .and_then(|start| start.baseline);
    let mut names = Vec::new();
    for gate in baseline.into_iter().flat_map(|baseline| baseline.gates) {
        names.extend(gate.findings.into_iter().map(|finding| finding.path));
        let tests = gate.tests.unwrap_or_default();
        names.extend(tests.load_errors);
        for test in tests.failed.into_iter().chain(tests.skipped) {
            names.push(test.name.clone());
            names.extend(test.suite.clone());
        }
    }
    names
}

/// Every text in a tick that may name a file: the changed paths, the gates' tests and errors, what
/// the audit looked at, and the reasons that were accepted.
fn names_in_tick(tick: &Tick) -> Vec<String> {
    let mut names = Vec::new();
    for file in tick.git.iter().flat_map(|git| git.files.iter().flatten()) {
        names.push(file.path.clone());
        names.extend(file.source.clone());
    }
    for gate in &tick.gates {
        names.extend(gate.error.clone());
        for test in &gate.test_marks {
            names.push(test.name.clone());
            names.extend(test.suite.clone());
        }
    }
    if let Some(audit) = &tick.audit {
        let places = audit.findings().filter_map(|it| it.stored_place.as_ref());
        names.extend(places.map(|place| place.path.clone()));
        names.extend(audit.checks_document.clone());
    }
    for accepted in &tick.acceptances {
        names.push(accepted.detail.clone());
        names.extend(accepted.path.clone());
    }
    names
}
