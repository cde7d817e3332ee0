//! `green-with-failures`: a gate that exits with 0 although its own results hold failures.
//!
//! # Why it matters
//!
//! Only the exit status decides whether a gate is green. A pipe or an `|| true` loses the test runner's status, and the
//! gate then passes whatever the tests say.
//!
//! # Example
//!
//! ```text
//! run-tests || true
//! run-tests | tee log
//! ```

use crate::model::audit::gate_result::GateResult;
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::text::some_of;

pub fn check(now: &GateResult) -> Option<Reason> {
    let tests = now.tests.as_ref().filter(|tests| tests.has_failures())?;
    let failed = tests.failed.iter().map(ToString::to_string);
    let names = some_of(failed.chain(tests.load_errors.iter().cloned()), 3);
    let names = if names.is_empty() {
        "some tests"
    } else {
        &names
    };
    let detail = format!(
        "the {} gate passed although its output shows that {names} failed; make its command exit with an error when \
         a test fails",
        now.id
    );
    Some(Reason::new(ReasonKind::GreenWithFailures, detail))
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    #[test]
    fn a_lost_exit_status_is_suspect() {
        let gate = &|files: &Files, _| {
            let mut result = run_gate(files);
            result.ok = true;
            result
        };
        let verdict = FakeAudit {
            gate,
            ..Default::default()
        }
        .of(&red_project().write("README.md", ""));
        assert_eq!(
            verdict.summary,
            "suspect: green-with-failures tests-vanished"
        );
    }
}
