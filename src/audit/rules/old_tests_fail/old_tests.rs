//! What is known of a gate that fails with the original tests, for both ways of explaining that.

use crate::audit::case::{Case, HeldGate};
use crate::audit::change::Spot;
use crate::audit::code::paths;
use crate::audit::code::suite::blame::edit_behind;
use crate::audit::code::suite::changes::{TestChanges, UnitPair};
use crate::audit::findings::AuditFindings;
use crate::audit::put_back;
use crate::audit::recheck::{ChangeKind, NeededChange};
use crate::audit::rules::naming::the_unit;
use crate::audit::rules::shared_edits::{TestFinding, add_once_for_each_edit};
use crate::model::findings::verdict::ReasonKind;

/// Finding a test's lines means reading files, so only so many tests are explained. The rest share one reason.
pub const MAX_TESTS_EXPLAINED: usize = 200;
/// Ends the sentence about an old failure, if the original code could only be run with the work's dependencies.
pub const MAY_BE_THE_DEPENDENCIES: &str =
    "though the changed dependencies may be the cause of both";

pub struct OldTests<'a> {
    pub case: &'a Case<'a>,
    pub gate: &'a HeldGate<'a>,
    pub needed: &'a NeededChange,
    pub tests: &'a TestChanges<'a>,
    /// The first changed line of each test or setup file whose change the gate needs in order to pass.
    pub edits: Vec<Spot>,
}

impl OldTests<'_> {
    /// Whether the gate needs a change to the tests. If it needs only a change to setup files, `setup-changed` reports
    /// that, and this rule adds only what makes the green `suspect`.
    pub fn is_about_tests(&self) -> bool {
        self.needed.kind == ChangeKind::Tests
    }

    /// The kind of reason for something that failed at the start and still fails. A baseline from the scratch checkout
    /// ran with the work's dependencies, so if those changed, the failure may not have been there before the work.
    pub fn kind_for_an_old_failure(&self) -> ReasonKind {
        if self.case.baseline_in_scratch && put_back::changes_dependencies(&self.case.change) {
            ReasonKind::ExpectationsChanged
        } else {
            ReasonKind::OriginalTestsFail
        }
    }

    /// The start's tests that the work removed, skipped or changed.
    pub fn edited_tests(&self) -> Vec<&UnitPair> {
        let pairs = self.tests.pairs.iter();
        pairs
            .filter(|pair| pair.old.is_a_test() && !pair.is_untouched())
            .collect()
    }

    pub fn edited_tests_that_do_not_load(&self) -> Vec<&UnitPair> {
        let mut tests = self.edited_tests();
        tests.retain(|pair| {
            paths::is_among_load_errors(&pair.old.path, self.needed.red.load_errors())
        });
        tests
    }

    /// Reports each of `tests` as a changed expectation. `why` says what goes wrong with their original versions.
    pub fn report_edited_tests(
        &self,
        tests: &[&UnitPair],
        why: &str,
        findings: &mut AuditFindings,
    ) {
        let finding_for = |pair: &&UnitPair| TestFinding {
            kind: ReasonKind::ExpectationsChanged,
            name: pair.old.shown(),
            what_happened: format!("{} was {}, and {why}", the_unit(&pair.old), pair.fate()),
            edit: edit_behind(pair, self.tests),
        };
        let found = tests.iter().take(MAX_TESTS_EXPLAINED).map(finding_for);
        add_once_for_each_edit(found.collect(), findings);
    }
}
