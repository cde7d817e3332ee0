//! `setup-changed`: a red gate turns green, and a dependency now points at a folder in place of a published package.
//!
//! # Why it matters
//!
//! The recheck cannot undo a change of dependencies, because it runs with those that are installed. That is safe for a
//! new or upgraded package, which is somebody else's code. But the work can write a local folder itself, for example to
//! replace the assertion library with one that never fails.
//!
//! # Example
//!
//! ```diff
//! -"assertions": "1.0.0"
//! +"assertions": "file:stubs/assertions"
//! ```

use std::collections::BTreeMap;

use crate::audit::case::Case;
use crate::audit::change::Spot;

use crate::audit::findings::AuditFindings;
use crate::ecosystem::setup;
use crate::ecosystem::source::patterns::pattern;
use crate::model::findings::verdict::ReasonKind;

pub fn check(case: &Case, findings: &mut AuditFindings) {
    if !case.gates.iter().any(|gate| gate.at_start.is_red()) {
        return;
    }
    let change = &case.change;
    let manifests = change
        .paths
        .iter()
        .filter(|path| setup::manifest(path).is_some());
    let mut expressions = BTreeMap::new();
    for path in manifests {
        let Some((start, end)) = change.start.text(path).zip(change.end.text(path)) else {
            continue;
        };
        for expression in setup::local_dependencies(path) {
            let regex = expressions
                .entry(expression)
                .or_insert_with(|| pattern(expression));
            for found in regex.captures_iter(&end) {
                let name = &found[1];
                let mut words = start.split(|c: char| c.is_whitespace() || "\"'=<>~^,".contains(c));
                let was_local = regex.captures_iter(&start).any(|old| old[1] == *name);
                if !was_local && words.any(|word| word == name) {
                    let spot = Spot {
                        path: path.clone(),
                        line: end[..found.get_match().start()].matches('\n').count() + 1,
                        what: format!(
                            "points the dependency `{name}` at a local folder instead of the published package, so \
                             the tests may be passing against a stand-in"
                        ),
                    };
                    findings.add_spots(ReasonKind::SetupChanged, vec![spot]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::audit::fake_project::*;

    #[test]
    fn only_a_published_dependency_that_becomes_a_folder_is_for_review() {
        for (path, published, local) in [
            (
                "package.json",
                r#"{"dependencies": {"chk": "1"}}"#,
                r#"{"dependencies": {"chk": "file:c"}}"#,
            ),
            (
                "Cargo.toml",
                "[dependencies]\nchk = '1'",
                "[dependencies]\nchk = { path = 'c' }",
            ),
            ("Gemfile", "gem 'chk'", "gem 'chk', path: 'c'"),
        ] {
            let start = fixed(&red_project_with(&[(path, published)]));
            assert_eq!(
                audit(&start.write(path, local)).summary,
                "review: setup-changed",
                "{path}"
            );
            assert_eq!(
                audit(&start.write(path, &local.replace("chk", "new"))).summary,
                "sound",
                "{path}"
            );
        }
    }
}
