//! Giving one reason for one edit, however many tests it affects.
//!
//! Three tests may run over the same table of cases, or use the same helper. If the work changes one row of that table,
//! a person has one line to read and to accept, so the three findings become one that names all three tests.

use super::naming::introduction;
use crate::audit::code::suite::quotes::TestEdit;
use crate::audit::findings::AuditFindings;
use crate::model::findings::place::Place;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

/// What a rule found about one test.
pub struct TestFinding {
    pub kind: ReasonKind,
    /// The test's bare name, for the list of tests that share an edit.
    pub name: String,
    /// The sentence that says what happened to the test, without where to look.
    pub what_happened: String,
    /// The edit that caused it, if one was found.
    pub edit: Option<TestEdit>,
}

/// Adds one reason for each edit that `found` points at, and one for each finding that points at none.
pub fn add_once_for_each_edit(found: Vec<TestFinding>, findings: &mut AuditFindings) {
    let mut groups: Vec<Vec<TestFinding>> = Vec::new();
    for finding in found {
        match groups
            .iter_mut()
            .find(|group| group[0].shares_its_edit_with(&finding))
        {
            // The first of a group speaks for it, so it should be one whose lines are known.
            Some(group) if finding.has_its_lines() && !group[0].has_its_lines() => {
                group.insert(0, finding)
            }
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    for group in groups {
        add_group(&group, findings);
    }
}

/// Whether two places quote the same changed lines.
pub fn are_the_same_edit(one: &Place, other: &Place) -> bool {
    has_lines(one)
        && (&one.path, &one.before, &one.after) == (&other.path, &other.before, &other.after)
        && one.line == other.line
}

/// A place has no lines if a rule only guessed at the edit, and knows just where it begins.
fn has_lines(place: &Place) -> bool {
    !place.before.is_empty() || !place.after.is_empty()
}

impl TestFinding {
    fn place(&self) -> Option<&Place> {
        self.edit.as_ref().map(|edit| &edit.place)
    }

    fn has_its_lines(&self) -> bool {
        self.place().is_some_and(has_lines)
    }

    fn shares_its_edit_with(&self, other: &Self) -> bool {
        let Some((ours, theirs)) = self.place().zip(other.place()) else {
            return false;
        };
        let is_the_same_edit = if has_lines(ours) && has_lines(theirs) {
            are_the_same_edit(ours, theirs)
        } else {
            ours.path == theirs.path && ours.line == theirs.line
        };
        self.kind == other.kind && is_the_same_edit
    }
}

fn add_group(group: &[TestFinding], findings: &mut AuditFindings) {
    let [first, others @ ..] = group else { return };
    let mut detail = first.what_happened.clone();
    let Some(TestEdit { mut place, pointer }) = first.edit.clone() else {
        return findings.add(first.kind, detail);
    };
    if !others.is_empty() {
        let names = some_of(others.iter().map(|other| &other.name), 3);
        detail += &format!("; the same goes for {} {names}", introduction(others.len()));
        place.subject = subject_of(group);
    }
    findings.add_at(first.kind, format!("{detail}; {pointer}"), place);
}

/// The subject is a part of the reason's id. If the edit is known, its lines are the whole of what a person accepts.
/// If it was guessed, one more test may be failing for another cause, so the id must change with the list of tests.
fn subject_of(group: &[TestFinding]) -> String {
    if group.iter().all(TestFinding::has_its_lines) {
        return String::new();
    }
    let mut names: Vec<&str> = group.iter().map(|finding| finding.name.as_str()).collect();
    names.sort_unstable();
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use crate::audit::code::example::Example;
    use crate::audit::fake_project::*;
    use crate::model::findings::verdict::ReasonKind;

    const TESTS: &str = "ROWS = [
    (10, 5),
    (60, 0),
]
@pytest.mark.parametrize('n, want', ROWS)
def test_a(n, want):
    assert ship(n) == want
@pytest.mark.parametrize('n, want', ROWS)
def test_b(n, want):
    assert ship(float(n)) == want
def test_c():
    for n, want in ROWS:
        assert ship(n + 1) == want
def test_d():
    assert limit() == 50
";

    fn start() -> Example {
        Example::of(&[("a.py", "old"), ("test_a.py", TESTS)])
    }

    /// The audit of `work`, whose new source fails the `failing` ones of the original tests.
    fn verdict_if(failing: &[&str], work: &Example) -> FakeVerdict {
        let gate = &|files: &Files, _| {
            if files["a.py"] == "new" && files["test_a.py"] == TESTS {
                results(6 - failing.len() as i64, failing)
            } else {
                results(6, &[])
            }
        };
        let audit = FakeAudit {
            gate,
            ..Default::default()
        };
        audit.of(&work.write("a.py", "new"))
    }

    #[test]
    fn a_changed_row_is_one_reason_and_another_edit_is_another() {
        let work = start().replace("test_a.py", "(60, 0)", "(60, 5)").replace(
            "test_a.py",
            "== 50",
            "== 70",
        );
        let verdict = verdict_if(&["test_a[60-0]", "test_b[60-0]", "test_c", "test_d"], &work);
        let [row, limit] = &verdict.details_of(ReasonKind::ExpectationsChanged)[..] else {
            panic!("{}", verdict.details);
        };
        assert!(
            row.ends_with(
                "the same goes for the tests test_b[60-0], test_c; test_a.py:3 now reads `(60, 5),`"
            ),
            "{row}"
        );
        assert!(limit.starts_with("the test test_d"), "{limit}");
    }

    #[test]
    fn a_removed_row_is_one_reason_whether_or_not_it_would_still_pass() {
        let work = start().replace("test_a.py", "    (60, 0),\n", "");
        for (failing, kind) in [
            (&[][..], ReasonKind::TestsWeakened),
            (&["test_b[60-0]"], ReasonKind::ExpectationsChanged),
        ] {
            let verdict = verdict_if(failing, &work);
            let reasons = verdict.findings.iter().filter(|it| !it.is_a_note());
            assert_eq!(reasons.map(|it| it.kind).collect::<Vec<_>>(), [kind]);
        }
    }

    #[test]
    fn a_guessed_edit_is_accepted_only_for_the_tests_that_it_was_found_with() {
        let work = start().replace("test_a.py", "(60, 0)", "(60, 5)");
        let subject_if = |failing| {
            let verdict = verdict_if(failing, &work);
            let [reason] = verdict.reasons_of(ReasonKind::ExpectationsChanged)[..] else {
                panic!("{}", verdict.details);
            };
            reason.place.clone().unwrap().subject
        };
        assert_ne!(
            subject_if(&["large", "huge"]),
            subject_if(&["large", "huge", "tiny"])
        );
    }
}
