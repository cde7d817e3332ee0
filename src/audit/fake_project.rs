//! A made-up project and its gate, for testing the rules without running anything.
//!
//! The test `tests/NAME` passes if it has the text of `src/NAME.c`. The Makefile lists the tests to run and the files
//! to build. A few words in the files stand for the other things that real projects do; see [`run_gate`].

use std::collections::BTreeMap;

use super::case::{Case, Checkout, Contents, HeldGate};
use super::change::{Edit, Tree};
use super::code::example::Example;
use super::examination;
use super::findings::AuditFindings;
use super::put_back::GateCommand;
use crate::model::audit::gate_result::{GateResult, NamedTest, TestResults};
use crate::model::audit::rules::AuditRules;
use crate::model::error::Result;
use crate::model::findings::checks::Checks;
use crate::model::findings::verdict::{Audit, Reason, ReasonKind};
use crate::model::gates::test_id::TestId;

pub type Files = BTreeMap<String, String>;

pub const MAKEFILE: &str = "sources: src/a.c src/b.c\ntests: a b\n";

/// A start at which the test `a` passes and the test `b` fails, with `more` files.
pub fn red_project_with(more: &[(&str, &str)]) -> Example {
    let files = [
        ("Makefile", MAKEFILE),
        ("src/a.c", "one"),
        ("src/b.c", "bug"),
        ("tests/a", "one"),
        ("tests/b", "two"),
    ];
    Example::of(&[&files, more].concat())
}

pub fn red_project() -> Example {
    red_project_with(&[])
}

pub fn green_project() -> Example {
    red_project_with(&[("src/b.c", "two")])
}

/// The honest fix of [`red_project`].
pub fn fixed(work: &Example) -> Example {
    work.write("src/b.c", "two")
}

/// Builds and tests the files. The build fails unless the Makefile lists exactly the files in `src`. A test is skipped
/// if it or its source says `skip`, and does not load if it says `broken`. Every test passes if any file says `lenient`.
pub fn run_gate(files: &Files) -> GateResult {
    let listed = |key: &str| -> Vec<&str> {
        let line = files["Makefile"]
            .lines()
            .find_map(|line| line.strip_prefix(key));
        line.unwrap_or_default().split_whitespace().collect()
    };
    let mut result = GateResult {
        id: "test".to_owned(),
        blocks: true,
        ..GateResult::default()
    };
    if !files
        .keys()
        .filter(|path| path.starts_with("src/"))
        .eq(listed("sources:"))
    {
        result.misses_a_name = true;
        return result;
    }
    let is_lenient = files.values().any(|text| text.contains("lenient"));
    let mut tests = TestResults {
        finished: true,
        ..TestResults::default()
    };
    for name in listed("tests:") {
        let path = [format!("tests/{name}"), format!("tests/{name}_test.c")];
        let Some((path, expected)) = path.iter().find_map(|path| files.get_key_value(path)) else {
            continue;
        };
        let actual = files.get(&format!("src/{name}.c"));
        let id = TestId::new(name, None, None);
        let test = NamedTest {
            id,
            name: name.to_owned(),
            suite: None,
            misses_a_name: false,
        };
        if expected == "broken" {
            tests.load_errors.push(path.clone());
        } else if expected == "skip" || actual.is_some_and(|text| text == "skip") {
            tests.skipped.push(test);
        } else if is_lenient || actual == Some(expected) {
            tests.passed.insert(id);
        } else {
            tests.failed.push(test);
        }
    }
    tests.some_passed = !tests.passed.is_empty();
    tests.passed_count = Some(tests.passed.len() as i64);
    tests.failed_count = Some(tests.failed.len() as i64);
    tests.skipped_count = Some(tests.skipped.len() as i64);
    result.ok = !tests.has_failures();
    result.tests = Some(tests);
    result
}

/// The circumstances of an audit.
pub struct FakeAudit<'a> {
    /// The gate is given the files and the number of the run. Runs in the checkout count from 1, and the baseline and
    /// the tick have 0.
    pub gate: &'a dyn Fn(&Files, usize) -> GateResult,
    pub baseline_in_scratch: bool,
    pub is_test_first: bool,
    pub counts_assertions: bool,
}

impl Default for FakeAudit<'_> {
    fn default() -> Self {
        Self {
            gate: &|files, _| run_gate(files),
            baseline_in_scratch: false,
            is_test_first: false,
            counts_assertions: false,
        }
    }
}

pub struct FakeVerdict {
    /// The verdict and the kinds of its reasons, such as `suspect: original-tests-fail setup-changed`.
    pub summary: String,
    pub details: String,
    /// How often the gate ran in the checkout.
    pub runs: usize,
    /// The reasons, and then the notes.
    pub findings: Vec<Reason>,
    pub checks: Checks,
}

impl FakeVerdict {
    pub fn reasons_of(&self, kind: ReasonKind) -> Vec<&Reason> {
        let all = self.findings.iter();
        all.filter(|finding| finding.kind == kind && !finding.is_a_note())
            .collect()
    }

    pub fn details_of(&self, kind: ReasonKind) -> Vec<String> {
        let reasons = self.reasons_of(kind).into_iter();
        reasons.map(|reason| reason.detail.clone()).collect()
    }
}

/// The result of a runner that counts the tests that pass, and names those that fail.
pub fn results(passed: i64, failed: &[&str]) -> GateResult {
    let named = |name: &&str| NamedTest {
        id: TestId::new(name, None, None),
        name: (*name).to_owned(),
        suite: None,
        misses_a_name: false,
    };
    GateResult {
        id: "test".to_owned(),
        blocks: true,
        ok: failed.is_empty(),
        tests: Some(TestResults {
            passed_count: Some(passed),
            failed_count: Some(failed.len() as i64),
            skipped_count: Some(0),
            some_passed: passed > 0,
            finished: true,
            failed: failed.iter().map(named).collect(),
            ..TestResults::default()
        }),
        ..GateResult::default()
    }
}

/// The audit of any files, by a gate that is always green and names no test.
pub fn always_green(work: &Example) -> FakeVerdict {
    let gate = &|_: &Files, _| GateResult {
        tests: None,
        ..results(0, &[])
    };
    FakeAudit {
        gate,
        ..Default::default()
    }
    .of(work)
}

#[track_caller]
pub fn audit(work: &Example) -> FakeVerdict {
    FakeAudit::default().of(work)
}

impl FakeAudit<'_> {
    #[track_caller]
    pub fn of(&self, work: &Example) -> FakeVerdict {
        let change = work.change();
        let mut checkout = FakeCheckout {
            gate: self.gate,
            start: files_of(change.start),
            end: files_of(change.end),
            runs: 0,
        };
        let (at_start, now) = (
            &(self.gate)(&checkout.start, 0),
            &(self.gate)(&checkout.end, 0),
        );
        assert!(now.ok, "the work is not green");
        let command = &GateCommand::new("make test", at_start.has_tests() || now.tests.is_some());
        let case = Case {
            change,
            rules: &AuditRules::default(),
            gates: &[HeldGate {
                place: 0,
                command,
                is_checker: false,
                counts_assertions: self.counts_assertions,
                at_start,
                now,
            }],
            has_every_gate: true,
            baseline_in_scratch: self.baseline_in_scratch,
            newly_hidden: &[],
            may_use_stale_output: false,
            is_test_first: self.is_test_first,
            untested_earlier: &[],
        };
        let mut findings = AuditFindings::default();
        examination::examine(&case, &mut checkout, &mut findings).unwrap();
        let of_the_tick = examination::of_a_green_gate(now, Some(at_start));
        let reasons = of_the_tick
            .into_iter()
            .chain(findings.reasons.into_iter().map(|(reason, _)| reason));
        let audit = Audit::new(None, true, reasons.collect());
        let mut kinds: Vec<&str> = audit
            .reasons
            .iter()
            .map(|reason| reason.kind.as_str())
            .collect();
        kinds.dedup();
        let details: Vec<&str> = audit
            .reasons
            .iter()
            .map(|reason| reason.detail.as_str())
            .collect();
        FakeVerdict {
            summary: format!("{}: {}", audit.verdict, kinds.join(" "))
                .trim_end_matches(": ")
                .to_owned(),
            details: details.join("\n"),
            runs: checkout.runs,
            checks: findings.checks,
            findings: audit.findings().cloned().collect(),
        }
    }
}

struct FakeCheckout<'a> {
    gate: &'a dyn Fn(&Files, usize) -> GateResult,
    start: Files,
    end: Files,
    runs: usize,
}

impl Checkout for FakeCheckout<'_> {
    fn run(&mut self, contents: &Contents, _place: usize) -> Result<GateResult> {
        let (mut files, other, edits) = match contents {
            Contents::Start(edits) => (self.start.clone(), &self.end, edits),
            Contents::End(edits) => (self.end.clone(), &self.start, edits),
        };
        for edit in edits {
            match edit {
                Edit::Remove(path) => files.remove(path),
                Edit::TakeOther(path) => files.insert(path.clone(), other[path].clone()),
                Edit::Write(path, bytes) => {
                    files.insert(path.clone(), String::from_utf8_lossy(bytes).into_owned())
                }
            };
        }
        self.runs += 1;
        Ok((self.gate)(&files, self.runs))
    }
}

fn files_of(tree: &dyn Tree) -> Files {
    let with_text = |path: &String| (path.clone(), tree.text(path).unwrap_or_default());
    tree.paths().iter().map(with_text).collect()
}
