//! Telling a linter's old complaints from those that the work added.
//!
//! A linter, a formatter or a type checker names no failing test, so its complaints are compared instead. They are counted
//! for each file and rule, because an edit moves their lines. Two `F401` in `a.py` are old if the start had two or more.
//!
//! Old complaints only spare the agent from being sent back. The gate stays red, because it may have stopped before its
//! other checks, as `ruff check && mypy` does.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use crate::audit::put_back::GateCommand;
use crate::engine::gates::plan::OwnGate;
use crate::input::lint_findings;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::lint_finding::LintFinding;
use crate::model::audit::old_failures::{Complaint, OldFailures};
use crate::model::gates::gate::GateRun;
use crate::model::gates::test_id::TestId;
use crate::model::text;

/// The beginning of a log may have been dropped once this much of it is kept.
const LONGEST_WHOLE_LOG: usize = 256 << 10;
const MAX_NAME_CHARS: usize = 160;

/// Whether `gate` is a red linter or the like, and all that it printed can be compared with the start.
///
/// A test script that names no test does not count, since a new failure could look just like its old one.
pub fn can_be_compared(gate: &OwnGate, run: &GateRun, now: &GateResult, root: &Path) -> bool {
    let is_a_checker = GateCommand::new(&gate.spec.run, false).is_checker()
        || GateCommand::is_a_checkers_name(&gate.spec.id);
    let is_read_in_full = |log: &str| {
        !text::is_blank(log) && log.len() < LONGEST_WHOLE_LOG && are_all_read(now, log, root)
    };
    is_a_checker
        && run.gate.blocking()
        && !now.timed_out
        && !now.has_tests()
        && !now.names_a_failure()
        && run.log_tail.as_deref().is_some_and(is_read_in_full)
}

/// Reading stops after so many findings. It got to the end if the last lines of the log hold its last finding.
fn are_all_read(now: &GateResult, log: &str, root: &Path) -> bool {
    let lines: Vec<&str> = log.lines().collect();
    let last_lines = lines[lines.len().saturating_sub(LintFinding::MAX_KEPT)..].join("\n");
    lint_findings::read(&last_lines, root).last() == now.findings.last()
}

/// Gives the complaints that the gate had at the start too, or `None` if there are none.
pub fn find(now: &GateResult, at_start: &GateResult) -> Option<OldFailures> {
    // Another exit code means that something else went wrong, as when the tool cannot read its settings.
    if now.exit_code != at_start.exit_code {
        return None;
    }
    let known: BTreeSet<TestId> = complaints_of(at_start).iter().map(|it| it.id).collect();
    let (old, new): (Vec<_>, Vec<_>) = complaints_of(now)
        .into_iter()
        .partition(|complaint| known.contains(&complaint.id));
    (!old.is_empty()).then(|| OldFailures {
        gate: now.id.clone(),
        tests: Vec::new(),
        load_errors: Vec::new(),
        complaints: old,
        are_all_that_shows: new.is_empty(),
        explain_the_red: false,
    })
}

/// If the log names no file with a line, as a formatter's seldom does, the whole log counts as one complaint.
fn complaints_of(result: &GateResult) -> Vec<Complaint> {
    let gate = Some(result.id.as_str());
    if result.findings.is_empty() {
        let of_the_whole_log = |fingerprint: &String| Complaint {
            id: TestId::new(fingerprint, gate, None),
            name: format!("all that {} prints", result.id),
        };
        return result
            .log_fingerprint
            .iter()
            .map(of_the_whole_log)
            .collect();
    }
    let mut counts: HashMap<String, usize> = HashMap::new();
    let mut complaints = Vec::new();
    for LintFinding { path, rules, .. } in &result.findings {
        let name = match rules.first() {
            Some(rule) => format!("{path} ({rule})"),
            None => path.clone(),
        };
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        complaints.push(Complaint {
            id: TestId::new(&name, gate, Some(&count.to_string())),
            name: text::clip(&name, MAX_NAME_CHARS),
        });
    }
    complaints
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result_of(log: &str) -> GateResult {
        GateResult {
            exit_code: Some(1),
            findings: lint_findings::read(log, Path::new("/repo")),
            ..GateResult::default()
        }
    }

    #[test]
    fn complaints_are_old_unless_a_file_has_more_of_some_rule() {
        let at_start = result_of("a.py:1: F401\na.py:2: F401\nb.py:1: E501");
        for (log, are_all_old) in [
            ("a.py:7: F401\na.py:8: F401\nb.py:3: E501", true),
            ("a.py:1: F401", true),
            ("a.py:1: F401\na.py:2: F401\na.py:3: F401", false),
            ("a.py:1: F401\na.py:2: E501", false),
            ("a.py:1: F401\nc.py:1: F401", false),
        ] {
            let old = find(&result_of(log), &at_start).unwrap();
            assert_eq!(old.are_all_that_shows, are_all_old, "{log}");
        }
        let crashed = GateResult {
            exit_code: Some(2),
            ..at_start.clone()
        };
        assert_eq!(find(&crashed, &at_start), None);
    }

    #[test]
    fn a_log_with_more_findings_than_are_kept_is_not_read_in_full() {
        for (lines, is_read) in [(200, true), (400, false)] {
            let twice = |line| format!("a.py:{line}:1: E501\na.py:{line}:9: E501\n\n");
            let log: String = (1..=lines).map(twice).collect();
            let root = Path::new("/repo");
            assert_eq!(are_all_read(&result_of(&log), &log, root), is_read);
        }
    }
}
