//! `flaky`: a gate failed on the start in the scratch checkout, and does not fail in the same way a second time.
//!
//! # Why it matters
//!
//! A gate that goes from red to green is the evidence that the work did something. If the baseline was taken in the
//! scratch checkout, nobody saw that failure in the worktree. If it was only chance, any change at all would look like
//! a fix.
//!
//! # Example
//!
//! `test_timeout` fails on the start's first run, because the checkout's caches are cold, and passes on the second.

use crate::audit::case::{Case, Checkout, Contents, HeldGate};
use crate::audit::findings::AuditFindings;
use crate::audit::recheck;
use crate::model::audit::gate_result::GateResult;
use crate::model::audit::rules::Recheck;
use crate::model::error::Result;
use crate::model::findings::verdict::ReasonKind;

/// Returns the baseline that the other rules should use. If a red one is in doubt, the gate runs on the start once
/// more, and only the failures that came both times are kept.
pub fn confirmed(
    case: &Case,
    gate: &HeldGate,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<GateResult> {
    let at_start = gate.at_start;
    let is_in_doubt =
        case.baseline_in_scratch && at_start.is_red() && !case.change.paths.is_empty();
    if !is_in_doubt || case.rules.recheck == Recheck::Never {
        return Ok(at_start.clone());
    }
    if !recheck::is_worth_the_wait(case, gate, checkout) {
        findings.skipped_a_recheck = true;
        return Ok(at_start.clone());
    }
    let again = checkout.run(&Contents::Start(Vec::new()), gate.place)?;
    if let Some(repeated) = at_start.repeated_in(&again) {
        return Ok(repeated);
    }
    let detail = format!(
        "the {} gate is flaky: it ran twice on the code from before this work, and did not fail the same way both \
         times, so its passing now may be chance",
        gate.now.id
    );
    findings.add(ReasonKind::Flaky, detail);
    Ok(again)
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    #[test]
    fn a_red_baseline_from_the_checkout_must_repeat() {
        let work = green_project()
            .write("src/a.c", "one")
            .write("README.md", "");
        let gate = &|files: &Files, run| {
            let mut result = run_gate(files);
            result.ok = run > 0 || files.contains_key("README.md");
            result
        };
        let baseline_in_scratch = true;
        assert_eq!(
            FakeAudit {
                gate,
                baseline_in_scratch,
                ..Default::default()
            }
            .of(&work)
            .summary,
            "review: flaky"
        );
        let verdict = FakeAudit {
            baseline_in_scratch,
            ..Default::default()
        }
        .of(&fixed(&red_project()));
        assert_eq!((verdict.summary.as_str(), verdict.runs), ("sound", 2));
    }
}
