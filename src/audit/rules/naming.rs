//! How the sentence of a finding names a test.
//!
//! A bare name, as in "adds fails", does not tell a reader what it names. So it is introduced: "the test adds fails".

use crate::audit::case::Case;
use crate::audit::code::suite::unit::TestUnit;
use crate::model::audit::gate_result::NamedTest;

/// `the test adds`.
pub fn the_test(test: &NamedTest) -> String {
    format!("the test {}", name_of(test))
}

/// The test's name. One of several words is quoted, so that it stands out from the sentence around it.
pub fn name_of(test: &NamedTest) -> String {
    let name = test.to_string();
    if name.contains(' ') {
        format!("\"{name}\"")
    } else {
        name
    }
}

/// `the test adds (a.py:3)`, or `the tests adds (a.py:3), subtracts (a.py:7)`.
pub fn the_tests(case: &Case, tests: &[NamedTest]) -> String {
    format!("{} {}", introduction(tests.len()), case.some_placed(tests))
}

/// The words that come before the names of `count` tests.
pub fn introduction(count: usize) -> &'static str {
    if count == 1 { "the test" } else { "the tests" }
}

/// `the test adds (a.py:3)`, or `the helper agrees (a.py:1)`.
pub fn the_unit(unit: &TestUnit) -> String {
    if unit.is_a_test() {
        format!("the test {}", unit.placed())
    } else {
        unit.placed()
    }
}
