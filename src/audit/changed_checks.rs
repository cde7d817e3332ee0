//! Listing the existing tests and setup files that a change touches. It is for changes that no audit has judged, such
//! as those between two turns of an agent.

use super::added_tests::{self, Additions};
use super::change::{Change, Edit};
use super::put_back::{GateCommand, PutBack};
use crate::ecosystem::setup;

/// The files that a recheck of `gates` would put back, in sorted order.
///
/// Adding whole tests weakens nothing, and neither does a new file, unless a runner or a checker reads it unasked.
pub fn paths(change: &Change, gates: &[GateCommand]) -> Vec<String> {
    let is_harmless = |edit: &Edit| {
        let path = edit.path();
        if change.start.has(path) {
            added_tests::are_all_that_is_undone(
                Additions::WholeTests,
                change,
                std::slice::from_ref(edit),
            )
        } else {
            !setup::is_runner_setting(path) && !setup::is_checker_setting(path)
        }
    };
    let mut paths = Vec::new();
    for gate in gates {
        let PutBack { tests, setup, .. } = PutBack::new(change, gate, &[]);
        let edits = tests.iter().chain(&setup).filter(|edit| !is_harmless(edit));
        paths.extend(edits.map(|edit| edit.path().to_owned()));
    }
    paths.sort();
    paths.dedup();
    paths
}
