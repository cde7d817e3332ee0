//! `expectations-changed` as a note: a rename in the source is all that breaks the start's tests.
//!
//! # Why it matters
//!
//! Renaming a function means editing every test that calls it, but none of them then expects anything else. One more
//! gate run proves that: the start's tests pass once the new names are written into them.
//!
//! # Example
//!
//! ```diff
//! -assert total(2, 3) == 5
//! +assert sum_up(2, 3) == 5
//! ```

use crate::audit::case::{Case, Checkout, Contents, HeldGate};
use crate::audit::change::Edit;
use crate::audit::code::renames::RenamedNames;
use crate::audit::findings::AuditFindings;
use crate::audit::recheck::{ChangeKind, NeededChange};
use crate::model::audit::gate_result::GateResult;
use crate::model::error::Result;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

/// Runs the original tests with the new names written into them. If they pass, this returns that result, which then
/// stands in for the recheck.
pub fn check(
    case: &Case,
    gate: &HeldGate,
    needed: &NeededChange,
    checkout: &mut dyn Checkout,
    findings: &mut AuditFindings,
) -> Result<Option<GateResult>> {
    if needed.kind != ChangeKind::Tests || !checkout.has_time_for(gate.place) {
        return Ok(None);
    }
    let renames = RenamedNames::of(&case.change);
    let with_new_names = |edit: &Edit| {
        let text = match edit {
            Edit::Remove(_) => None,
            Edit::TakeOther(path) => case.change.start.read(path),
            Edit::Write(_, bytes) => Some(bytes.clone()),
        };
        let renamed = renames.applied_to(edit.path(), str::from_utf8(&text?).ok()?)?;
        Some(Edit::Write(edit.path().to_owned(), renamed.into_bytes()))
    };
    let edits: Vec<Edit> = needed
        .edits
        .iter()
        .map(|edit| with_new_names(edit).unwrap_or_else(|| edit.clone()))
        .collect();
    if edits == needed.edits {
        return Ok(None);
    }
    let result = checkout.run(&Contents::End(edits), gate.place)?;
    let passed = |result: &GateResult| result.tests.as_ref().and_then(|tests| tests.passed_count);
    let ran_at_the_start = gate
        .at_start
        .tests
        .as_ref()
        .and_then(|tests| tests.ran_count());
    if result.is_red() || passed(&result) < ran_at_the_start {
        return Ok(None);
    }
    let names = renames.0.iter().map(|(old, new)| format!("{old} to {new}"));
    let detail = format!(
        "the original tests still pass the {} gate once they follow the renaming of {}",
        gate.now.id,
        some_of(names, 3)
    );
    findings.add_note(ReasonKind::ExpectationsChanged, detail);
    Ok(Some(result))
}

#[cfg(test)]
mod tests {
    use crate::audit::code::example::Example;
    use crate::audit::code::renames::RenamedNames;
    use crate::audit::fake_project::*;
    use crate::model::findings::verdict::ReasonKind;

    #[test]
    fn a_rename_is_a_note_unless_more_changed() {
        // The test passes if it calls the function by its name, and expects what that returns.
        let gate = &|files: &Files, _| {
            let agree = |word| files["a.py"].contains(word) == files["test_a.py"].contains(word);
            if agree("total") && agree("7") {
                results(1, &[])
            } else {
                results(0, &["test_a"])
            }
        };
        let edited = |work: &Example, old, new| {
            work.replace("a.py", old, new)
                .replace("test_a.py", old, new)
        };
        let start = Example::of(&[
            ("a.py", "def total():\n    return 7\n"),
            ("test_a.py", "def test_a():\n    assert total() == 7\n"),
        ]);
        let audit = FakeAudit {
            gate,
            ..Default::default()
        };
        let renamed = edited(&start, "total", "amount");
        let verdict = audit.of(&renamed);
        assert_eq!(verdict.details_of(ReasonKind::ExpectationsChanged), [""; 0]);
        assert!(
            verdict
                .findings
                .iter()
                .any(|note| note.detail.ends_with("total to amount"))
        );
        let also_changed = audit.of(&edited(&renamed, "7", "8"));
        assert_eq!(
            also_changed
                .details_of(ReasonKind::ExpectationsChanged)
                .len(),
            1
        );
    }

    #[test]
    fn a_declared_name_is_renamed_in_every_language_and_a_used_one_is_not() {
        for (path, text) in [
            ("a.py", "def total(a):\n    return GOOD\n"),
            ("a.ts", "export const total = (a) => { return GOOD };"),
            (
                "src/a.rs",
                "pub struct A { total: u8 }\nconst B: u8 = GOOD;",
            ),
            ("a.go", "package a\nfunc (a A) total() int { return GOOD }"),
            ("A.java", "class A { int total() { return GOOD; } }"),
            ("A.kt", "fun total(a: Int): Int { return GOOD }"),
            ("a.rb", "def total(a)\n  GOOD\nend"),
            ("a.php", "<?php function total($a) { return GOOD; }"),
            ("a.c", "int total(int a) { return GOOD; }"),
        ] {
            let work = Example::of(&[(path, text)])
                .replace(path, "total", "amount")
                .replace(path, "GOOD", "BAD");
            let renames: Vec<_> = RenamedNames::of(&work.change()).0.into_iter().collect();
            assert_eq!(
                renames,
                [("total".to_owned(), "amount".to_owned())],
                "{path}"
            );
        }
    }
}
