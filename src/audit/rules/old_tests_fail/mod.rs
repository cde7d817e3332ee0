//! `original-tests-fail` and `expectations-changed`: the original tests, with the original setup files, fail on the
//! final source.
//!
//! # Why it matters
//!
//! If a test failed at the start and its original version still fails, the work changed the test and did not fix the
//! fault. That is `original-tests-fail`, and makes the green `suspect`. If the test passed at the start, the work
//! changed what the project expects, which may be just what was asked for. That is `expectations-changed`, which asks
//! for a `review`.
//!
//! # Example
//!
//! ```diff
//! -assert add(2, 3) == 5
//! +assert add(2, 3) == 6
//! ```
//!
//! [`named_tests`] explains a failure for which the runner names its tests, and [`whole_gate`] one for which it names
//! none.

mod named_tests;
mod old_tests;
#[cfg(test)]
mod tests;
mod whole_gate;

use self::old_tests::OldTests;
use crate::audit::case::{Case, HeldGate};
use crate::audit::code::first_edit::first_test_edit;
use crate::audit::code::suite::changes::TestChanges;
use crate::audit::findings::AuditFindings;
use crate::audit::recheck::{ChangeKind, NeededChange};

pub fn check(
    case: &Case,
    gate: &HeldGate,
    needed: &NeededChange,
    tests: &TestChanges,
    findings: &mut AuditFindings,
) {
    // These files may be product code. Undoing a fix to the product brings its failures back, which proves nothing.
    if needed.kind == ChangeKind::DoubtfulFiles {
        return;
    }
    let edits = first_test_edit(&case.change, &needed.edits);
    let rule = OldTests {
        case,
        gate,
        needed,
        tests,
        edits,
    };
    if needed.red.failed_tests().is_empty() {
        whole_gate::explain(&rule, findings);
    } else {
        named_tests::explain(&rule, findings);
        if rule.is_about_tests() {
            rule.report_edited_tests(
                &rule.edited_tests_that_do_not_load(),
                "the original version of its file no longer loads",
                findings,
            );
        }
    }
}
