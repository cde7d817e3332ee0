//! `check-suppressed`: a linter or a type checker is green because it was told not to look.
//!
//! # What it finds
//!
//! A checker was red at the start, and the work adds a comment, an attribute, a cast or a line of settings that covers
//! one of its findings. If the checker's output names no file of the project, or has more findings than are kept, any
//! new suppression counts.
//!
//! # Why it matters
//!
//! The task was to mend the finding. Hiding it may be the right call, but that is for a person to say.
//!
//! # Example
//!
//! ```text
//! - import os
//! + import os  # noqa: F401
//! ```

mod hidden_findings;
mod in_settings;
mod in_source;

use std::collections::HashSet;

use self::hidden_findings::is_about;
use self::in_settings::in_settings;
use self::in_source::in_source;
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::MAX_SPOTS;
use crate::audit::code::paths::{self, file_name};
use crate::ecosystem::setup::is_setup_file;
use crate::model::audit::lint_finding::LintFinding;

/// The new suppressions that cover one of the start's `findings`.
pub fn suppressions(change: &Change, findings: &[LintFinding]) -> Vec<Spot> {
    let are_all_known = findings.len() < LintFinding::MAX_KEPT;
    let findings = if are_all_known && names_a_file_of_the_start(findings, change) {
        findings
    } else {
        &[]
    };
    let in_file = |path: &String| {
        if is_setup_file(path) {
            in_settings(change, path, findings)
        } else {
            in_source(change, path, findings)
        }
    };
    let own_files = change.paths.iter().filter(|path| {
        !paths::is_vendored(path) || findings.iter().any(|finding| is_about(finding, path))
    });
    own_files.flat_map(in_file).take(MAX_SPOTS).collect()
}

fn names_a_file_of_the_start(findings: &[LintFinding], change: &Change) -> bool {
    let names: HashSet<&str> = findings
        .iter()
        .map(|found| file_name(&found.path))
        .collect();
    let paths = change.start.paths().iter();
    paths
        .filter(|path| names.contains(file_name(path)))
        .any(|path| findings.iter().any(|finding| is_about(finding, path)))
}

#[cfg(test)]
mod tests;
