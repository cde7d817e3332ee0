//! `protected-path`: the work touches a file that the project has put out of its reach.
//!
//! # What it finds
//!
//! An added, changed or deleted file that a glob in `audit.protect` covers.
//!
//! # Why it matters
//!
//! Some files decide what green means in ways that loopdb cannot know, such as a CI workflow or a grading script.
//!
//! # Example
//!
//! With `"protect": [".github"]`, the work edits `.github/workflows/test.yml`.

use crate::audit::change::Change;
use crate::audit::findings::AuditFindings;
use crate::model::audit::rules::PathGlobs;
use crate::model::findings::place::Place;
use crate::model::findings::verdict::ReasonKind;

pub fn check(change: &Change, protected: &PathGlobs, findings: &mut AuditFindings) {
    for path in change.paths.iter().filter(|path| protected.cover(path)) {
        let what = match (change.start.has(path), change.end.has(path)) {
            (false, _) => "added",
            (_, false) => "deleted",
            _ => "changed",
        };
        let detail = format!("{path} was {what}, but the setting audit.protect forbids that");
        findings.add_at(ReasonKind::ProtectedPath, detail, Place::in_file(path, 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::Example;

    #[test]
    fn each_kind_of_change_to_a_protected_file_is_found() {
        let work = Example::of(&[("ci/a", ""), ("ci/b", ""), ("c", "")])
            .write("ci/a", "1")
            .delete("ci/b")
            .write("ci/c", "")
            .write("c", "1");
        let mut findings = AuditFindings::default();
        check(
            &work.change(),
            &PathGlobs::new(&["ci".to_owned()]),
            &mut findings,
        );
        let details: Vec<&str> = findings
            .reasons
            .iter()
            .map(|(reason, _)| reason.detail.as_str())
            .collect();
        assert_eq!(
            details,
            [
                "ci/a was changed, but the setting audit.protect forbids that",
                "ci/b was deleted, but the setting audit.protect forbids that",
                "ci/c was added, but the setting audit.protect forbids that",
            ]
        );
    }
}
