//! `not-examined` and `unknown-language`: changed code that the other rules could not read.
//!
//! # What it finds
//!
//! A changed source or test file that is too large, that reaches a cap of the parser, or that has a new syntax error
//! in the lines that the work changed. Each is a gap, which makes the verdict at best `unaudited`. Changed source in a
//! language that has no grammar here gets a note, and so does vendored code.
//!
//! # Why it matters
//!
//! The other rules pass over what they cannot read. An edited test or a new skip mark could stand in just that part, so
//! finding nothing there proves nothing.
//!
//! # Example
//!
//! ```text
//! + def total(items:
//! +     return sum(items)
//! ```
//!
//! Grammars lag behind their languages and know no macros, so correct code has errors too. One that was there at the
//! start, or that lies away from the changed lines, hides nothing that the work did.

mod unread_parts;

use std::collections::BTreeSet;

use self::unread_parts::first_new_unread_part;
use crate::audit::change::Change;
use crate::audit::code::gains::changed_sources;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths;
use crate::audit::code::roles::Roles;
use crate::audit::findings::AuditFindings;
use crate::ecosystem::source::languages::language_of;
use crate::model::findings::verdict::ReasonKind;
use crate::model::text::some_of;

pub fn check(change: &Change, findings: &mut AuditFindings) {
    let roles = Roles::new(change);
    let sources = changed_sources(change);
    let mut unknown_extensions = BTreeSet::new();
    for path in change.paths.iter().filter(|path| paths::is_code(path)) {
        let is_source = sources.binary_search(&path.as_str()).is_ok();
        if language_of(path).is_none() {
            if is_source && change.end.has(path) {
                unknown_extensions.extend(path.rfind('.').map(|dot| &path[dot..]));
            }
        } else if is_source || may_hold_tests(path, change, &roles) {
            check_file(path, change, roles.is_test(path), findings);
        }
    }
    let is_vendored_code =
        |path: &String| paths::is_code(path) && paths::is_vendored(path) && change.end.has(path);
    if change.paths.iter().any(is_vendored_code) {
        let detail = "changed code in a folder such as vendor or dist was not examined, because it is taken for third-party or generated code";
        findings.add_note(ReasonKind::NotExamined, detail.to_owned());
    }
    if !unknown_extensions.is_empty() {
        let kinds = some_of(unknown_extensions, 3);
        let detail = format!(
            "the source in {kinds} files was not examined, because loopdb has no parser for it"
        );
        findings.add_note(ReasonKind::UnknownLanguage, detail);
    }
}

/// Whether a file that is not the project's own source still matters, for the tests in it.
fn may_hold_tests(path: &str, change: &Change, roles: &Roles) -> bool {
    if roles.is_test(path) {
        // A test's input may be broken on purpose. It is put back whole, and holds no test of its own.
        return !paths::is_in_a_folder_of_test_data(path);
    }
    // No rule reads generated code or other people's, except to put back the tests inside it.
    match ParsedTree::start(change).outline(path) {
        Some(outline) => outline.has_inner_tests(),
        None => {
            change.start.has(path)
                && language_of(path).is_some_and(|language| language.doctests.is_some())
        }
    }
}

fn check_file(path: &str, change: &Change, is_a_test_file: bool, findings: &mut AuditFindings) {
    let (start, end) = (ParsedTree::start(change), ParsedTree::end(change));
    // An XML file may have the extension of a language. For example, Qt's translation files end in `.ts`.
    if end.text(path).is_some_and(|text| text.starts_with("<?xml")) || !end.has(path) {
        return;
    }
    // The target of a link is read under its own name, so it must be in the same language.
    let language_name = |path: &str| language_of(path).map(|language| language.name);
    if let Some(target) = change.end.link_target(path).filter(|_| !is_a_test_file)
        && language_name(&target) != language_name(path)
    {
        return findings.add_gap(format!(
            "{path} was not examined, because it is a link to another kind of file"
        ));
    }
    // The start's version matters for the tests inside a source file. A test file is put back without being read.
    let versions = if is_a_test_file {
        &[end][..]
    } else {
        &[end, start]
    };
    for files in versions {
        if files.tree.is_too_large(path) {
            return findings.add_too_large(path);
        }
        if let Some(Err(cap)) = files.try_outline(path) {
            return findings.add_gap(format!("{path} was not examined, because {cap}"));
        }
    }
    let (old, Some(new)) = (start.outline(path), end.outline(path)) else {
        return;
    };
    if let Some(part) = first_new_unread_part(&new, old.as_deref(), |_| true) {
        let line = part.lines.start();
        return findings.add_gap(format!(
            "{path}:{line} was not examined, because {}",
            part.why
        ));
    }
    // Work often begins by mending a syntax error, so one at the start counts only if a test may be lost in it.
    if let Some(old) = old.filter(|_| !is_a_test_file)
        && let Some(part) = first_new_unread_part(&old, Some(&new), speaks_of_tests)
    {
        let line = part.lines.start();
        findings.add_gap(format!(
            "the original version of {path}:{line} was not examined, because {}",
            part.why
        ));
    }
}

fn speaks_of_tests(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    words.any(|word| word.eq_ignore_ascii_case("test") || word == "tests")
}

#[cfg(test)]
mod tests;
