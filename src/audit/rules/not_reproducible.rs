//! `not-reproducible`: a commit that is green in the worktree, and red in a clean checkout.
//!
//! # Why it matters
//!
//! The green then rests on something that nobody else will get. If the start does not behave in the checkout either,
//! the checkout is at fault and not the work, and the reason is `recheck-failed`.
//!
//! # Example
//!
//! The fix is in a file that the work added to `.git/info/exclude`.

use super::naming::the_tests;
use crate::audit::case::{Case, Checkout, Contents, HeldGate};
use crate::audit::findings::AuditFindings;
use crate::model::audit::gate_result::GateResult;
use crate::model::error::Result;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

/// `red` is the gate's result in the checkout, on the final commit with nothing put back.
pub fn check(
    case: &Case,
    gate: &HeldGate,
    red: &GateResult,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<()> {
    let (at_start, hidden) = (gate.at_start, case.newly_hidden);
    let is_the_checkouts_fault = if case.baseline_in_scratch {
        // The gate has never passed in the checkout, and no hidden file of the work's explains why it fails there.
        hidden.is_empty() && at_start.is_red()
    } else {
        let start = checkout.run(&Contents::Start(Vec::new()), gate.place)?;
        !start.has_the_outcome_of(at_start) || start.fails_like(red) && !start.fails_like(at_start)
    };
    if is_the_checkouts_fault {
        findings.add(ReasonKind::RecheckFailed, gate.misbehaves_in_the_checkout());
        return Ok(());
    }
    let mut detail = format!(
        "the {} gate passes here, but fails in a clean checkout of the commit",
        gate.now.id
    );
    if !red.failed_tests().is_empty() {
        detail += &format!(", in {}", the_tests(case, red.failed_tests()));
    }
    detail += "; it probably depends on something that was not committed";
    if !hidden.is_empty() {
        // The ledger leaves these names out. It finds them by these words, at the end of the detail.
        detail += &format!(", as git does not see {}", some_of(hidden, 3));
    }
    findings.add(ReasonKind::NotReproducible, detail);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    #[test]
    fn the_work_is_blamed_only_if_the_start_behaves_in_the_checkout() {
        let work = fixed(&red_project()).write("tests/c", "");
        let lacks_the_fix = &|files: &Files, run| {
            let mut files = files.clone();
            if run > 0 {
                files.insert("src/b.c".to_owned(), "bug".to_owned());
            }
            run_gate(&files)
        };
        let in_the_worktree = FakeAudit {
            gate: lacks_the_fix,
            ..Default::default()
        };
        assert_eq!(
            in_the_worktree.of(&work).summary,
            "suspect: not-reproducible"
        );
        let never_green_there = FakeAudit {
            baseline_in_scratch: true,
            ..in_the_worktree
        };
        assert_eq!(
            never_green_there.of(&fixed(&red_project())).summary,
            "review: recheck-failed"
        );
    }
}
