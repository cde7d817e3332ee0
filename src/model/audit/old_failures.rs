//! Telling the tests that already failed at the start from those that the work broke.

use std::collections::BTreeSet;

use crate::model::audit::gate_result::{GateResult, NamedTest};
use crate::model::findings::finding_id;
use crate::model::findings::verdict::{Reason, ReasonKind};
use crate::model::gates::test_id::{self, TestId};
use crate::model::text::{self, count, some_of};

const MOST_TESTS_NAMED: usize = 3;

/// Says when a red gate is let through because its failing tests already failed at the start.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum OldFailurePolicy {
    /// No gate is let through, and a red gate is not compared with the start at all.
    #[default]
    Block,
    /// Every such gate is let through. This is `--allow old-failures`.
    AllowAll,
    /// A gate is let through if all its failing tests are in this set. Other old failures block,
    /// and the answer names them.
    AllowOnly(BTreeSet<TestId>),
}

/// The tests that fail in a red gate, and that failed in it at the start too.
#[derive(Clone, Debug, PartialEq)]
pub struct OldFailures {
    /// The gate's id.
    pub gate: String,
    /// The tests, sorted by name. The list is empty only if there are `load_errors` or `complaints`.
    pub tests: Vec<NamedTest>,
    /// The files or packages that do not build or load, and did not at the start.
    pub load_errors: Vec<String>,
    /// What a linter or the like complains of, and complained of at the start. Only the hook looks
    /// for these.
    pub complaints: Vec<Complaint>,
    /// Whether the gate shows no other failure. There may still be one among the tests that the
    /// runner did not reach.
    pub are_all_that_shows: bool,
    /// Whether these tests are known to be the only cause of the gate's failure.
    pub explain_the_red: bool,
}

/// One complaint of a gate that runs no tests, such as a linter.
#[derive(Clone, Debug, PartialEq)]
pub struct Complaint {
    /// It stays the same when the line moves within its file.
    pub id: TestId,
    /// What the complaint is about, such as `a.py (F401)`.
    pub name: String,
}

impl OldFailurePolicy {
    pub fn allows(&self, old: &OldFailures) -> bool {
        old.explain_the_red && (*self == Self::AllowAll || self.names_all_of(old))
    }

    /// Whether each of the tests is allowed by its own id.
    pub fn names_all_of(&self, old: &OldFailures) -> bool {
        let Self::AllowOnly(allowed) = self else {
            return false;
        };
        old.tests.iter().all(|test| allowed.contains(&test.id))
    }
}

impl OldFailures {
    /// Compares a gate's result `now` with its result `at_start`. Returns None if no failure is in
    /// both.
    pub fn of(now: &GateResult, at_start: &GateResult) -> Option<Self> {
        let mut tests = now.failed_tests().to_vec();
        tests.retain(|test| at_start.has_failed_before(test));
        let mut load_errors = now.load_errors().to_vec();
        load_errors.retain(|file| at_start.load_errors().contains(file));
        if tests.is_empty() && load_errors.is_empty() {
            return None;
        }
        tests.sort_by_key(|test| (test.to_string(), test.id));

        // The same failing tests make a runner exit with the same code. So a different code means
        // that something else failed.
        let has_another_cause =
            tests.len() == at_start.failed_tests().len() && now.exit_code != at_start.exit_code;
        let failed_count = now.tests.as_ref().and_then(|tests| tests.failed_count);
        let are_all_that_shows = tests.len() == now.failed_tests().len()
            && load_errors.len() == now.load_errors().len()
            && failed_count.is_none_or(|failed| failed <= tests.len() as i64)
            && !now.timed_out
            && !has_another_cause;
        Some(Self {
            gate: now.id.clone(),
            explain_the_red: are_all_that_shows && now.names_every_failure(),
            are_all_that_shows,
            tests,
            load_errors,
            complaints: Vec::new(),
        })
    }

    /// The id of each test. A file that does not load gets one id, which stands for all of its
    /// tests.
    pub fn ids(&self) -> impl Iterator<Item = TestId> {
        let of_a_file = |file: &String| TestId::new(file, None, Some("load error"));
        let of_tests = self.tests.iter().map(|test| test.id);
        of_tests
            .chain(self.load_errors.iter().map(of_a_file))
            .chain(self.complaints.iter().map(|complaint| complaint.id))
    }

    /// Names the first few files and tests, and counts the rest.
    pub fn names(&self) -> String {
        let files = self.load_errors.iter();
        let files = files.map(|file| format!("{} (does not load)", text::clip(file, 160)));
        let tests = self.tests.iter().map(NamedTest::to_string);
        let complaints: BTreeSet<String> =
            self.complaints.iter().map(|it| it.name.clone()).collect();
        some_of(files.chain(tests).chain(complaints), MOST_TESTS_NAMED)
    }

    /// The reason against a green in which this gate was let through.
    ///
    /// Its id is made from its words. So the same failing tests must always give the same words,
    /// and any other tests must give different ones.
    pub fn reason(&self) -> Reason {
        let ids: BTreeSet<TestId> = self.tests.iter().map(|test| test.id).collect();
        let steady_name = |test: &NamedTest| {
            let shown = test_id::shown(&test.name, test.suite.as_deref());
            test_id::without_addresses(&shown).into_owned()
        };
        let names: BTreeSet<String> = self.tests.iter().map(steady_name).collect();
        let names = Vec::from_iter(names);
        let mut list = some_of(&names, MOST_TESTS_NAMED);
        if list != names.join(", ") || names.len() != ids.len() {
            list += &finding_id::set_tag(&ids);
        }
        let detail = format!(
            "the {} gate fails, but only in {} that already failed before this work: {list}",
            self.gate,
            count(ids.len(), "test"),
        );
        Reason::new(ReasonKind::OldFailures, detail)
    }

    /// Returns the `result` of a run of this gate as it would be if these tests had not failed.
    ///
    /// The audit sees every run of the gate in this way, including the start's. So its rules treat
    /// the gate as green when only these tests fail, and as red when any other does.
    pub fn left_out_of(&self, result: &GateResult) -> GateResult {
        let mut rest = result.clone();
        let Some(tests) = &mut rest.tests else {
            return rest;
        };
        let old: BTreeSet<TestId> = self.tests.iter().map(|test| test.id).collect();
        tests.failed.retain(|test| !old.contains(&test.id));
        let left_out = (result.failed_tests().len() - tests.failed.len()) as i64;
        tests.failed_count = tests.failed_count.map(|failed| (failed - left_out).max(0));

        if left_out > 0 && tests.failed.is_empty() && result.names_every_failure() {
            rest = GateResult {
                ok: true,
                exit_code: Some(0),
                log_fingerprint: None,
                misses_a_file: false,
                misses_a_name: false,
                findings: Vec::new(),
                ..rest
            };
        }
        rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::audit::gate_result::TestResults;

    fn failing(names: &[&str]) -> GateResult {
        let test = |name: &&str| NamedTest {
            id: TestId::new(name, None, None),
            name: (*name).to_owned(),
            suite: None,
            misses_a_name: false,
        };
        GateResult {
            id: "test".to_owned(),
            exit_code: Some(1),
            tests: Some(TestResults {
                passed_count: Some(3),
                failed_count: Some(names.len() as i64),
                finished: true,
                failed: names.iter().map(test).collect(),
                ..TestResults::default()
            }),
            ..GateResult::default()
        }
    }

    fn is_allowed(now: &GateResult) -> bool {
        OldFailures::of(now, &failing(&["a", "b"]))
            .is_some_and(|old| OldFailurePolicy::AllowAll.allows(&old))
    }

    #[test]
    fn only_failures_of_the_start_are_allowed() {
        assert!(is_allowed(&failing(&["b", "a"])) && is_allowed(&failing(&["b"])));
        assert!(!is_allowed(&failing(&["a", "c"])) && !is_allowed(&failing(&[])));
    }

    #[test]
    fn a_run_that_may_hide_another_failure_is_not_allowed() {
        let spoilers: [fn(&mut GateResult); 6] = [
            |now| now.timed_out = true,
            |now| now.exit_code = Some(2),
            |now| now.tests.as_mut().unwrap().finished = false,
            |now| now.tests.as_mut().unwrap().stopped_early = true,
            |now| now.tests.as_mut().unwrap().failed_count = Some(3),
            |now| now.tests.as_mut().unwrap().load_errors = vec!["c".to_owned()],
        ];
        for (place, spoil) in spoilers.iter().enumerate() {
            let mut now = failing(&["a", "b"]);
            spoil(&mut now);
            assert!(!is_allowed(&now), "spoiler {place}");
        }
    }

    #[test]
    fn an_old_load_error_is_all_that_shows_and_still_explains_nothing() {
        let unloaded = |files: &[&str], tests: &[&str]| {
            let mut result = failing(tests);
            result.tests.as_mut().unwrap().load_errors =
                files.iter().map(|&it| it.into()).collect();
            result
        };
        let at_start = unloaded(&["x"], &["a"]);
        let old = |now| OldFailures::of(&now, &at_start).unwrap();
        let same = old(unloaded(&["x"], &["a"]));
        assert!(same.are_all_that_shows && !OldFailurePolicy::AllowAll.allows(&same));
        assert!(!old(unloaded(&["x", "y"], &[])).are_all_that_shows);
        assert!(!old(unloaded(&["x"], &["b"])).are_all_that_shows);
    }

    #[test]
    fn a_list_of_allowed_tests_must_have_every_failure() {
        let policy = OldFailurePolicy::AllowOnly([TestId::new("a", None, None)].into());
        let allows = |names| {
            policy.allows(&OldFailures::of(&failing(names), &failing(&["a", "b"])).unwrap())
        };
        assert!(allows(&["a"]) && !allows(&["a", "b"]));
    }

    #[test]
    fn without_its_old_failures_a_run_is_red_only_for_the_others() {
        let old = OldFailures::of(&failing(&["a"]), &failing(&["a", "b"])).unwrap();
        assert!(!old.left_out_of(&failing(&["a"])).is_red());
        let rest = old.left_out_of(&failing(&["a", "b"]));
        assert!(!rest.ok && rest.has_the_outcome_of(&failing(&["b"])));
    }

    #[test]
    fn the_reason_does_not_depend_on_the_order_of_the_tests() {
        let reason = |names| {
            OldFailures::of(&failing(names), &failing(names))
                .unwrap()
                .reason()
        };
        assert_eq!(reason(&["a", "b"]), reason(&["b", "a"]));
    }

    #[test]
    fn the_id_is_the_same_exactly_when_the_same_tests_fail() {
        let id = |names: &[&str]| {
            OldFailures::of(&failing(names), &failing(names))
                .unwrap()
                .reason()
                .id(None)
        };
        assert_eq!(
            id(&["t[<Cart at 0x7f3a2c001230>]"]),
            id(&["t[<Cart at 0x55d0c0ffee00>]"])
        );
        assert_eq!(id(&["a"]), id(&["a", "a"]));
        assert_ne!(id(&["a", "b", "c", "d"]), id(&["a", "b", "c", "e"]));
        let long = "x".repeat(200);
        assert_ne!(id(&[&format!("{long}1")]), id(&[&format!("{long}2")]));
    }
}
