//! Recognising an edit that only changes the version of a package or of its dependencies.

use crate::audit::change::Change;
use crate::audit::code::roles::Roles;
use crate::ecosystem::setup::{self, ManifestFormat};
use crate::ecosystem::source::Pattern;
use crate::ecosystem::source::patterns::table_pattern;

/// A version number such as `1.2.0` or `2.0.0-rc.1`, with the sign before it, so that a part of a name does not match.
const VERSION: &str =
    r#"([\s"'=<>~^@])v?[0-9]+(\.[0-9]+)+(-?(alpha|beta|rc|pre|dev|a|b)\.?[0-9]*)?"#;

/// A line of source that gives the package's own version, such as `__version__ = "1.2.0"`. Its group is all but the number.
const OWN_VERSION: &str =
    r#"(?im)^([ \t]*(?:\w+ )*_*version_*(?:: *\w+)? *= *["'])v?[0-9][\w.+-]*"#;

/// Whether the file only lists dependencies, as a lock file does, or is a manifest in which only version numbers differ.
pub fn are_all_that_changed(change: &Change, path: &str) -> bool {
    if setup::manifest(path).is_none() {
        return setup::is_dependency_list(path);
    }
    differs_only_in(VERSION, change, path)
}

/// Whether the file is source in which only the package's own version differs.
pub fn is_the_sources_own(change: &Change, path: &str) -> bool {
    Roles::new(change).is_source(path) && differs_only_in(OWN_VERSION, change, path)
}

/// Whether the file's text differs, but only in matches of `version`, and there only after the first group.
fn differs_only_in(version: Pattern, change: &Change, path: &str) -> bool {
    let without_versions = |text| table_pattern(version).replace_all(text, "${1}0.0");
    match (&change.start.text(path), &change.end.text(path)) {
        (Some(then), Some(now)) => then != now && without_versions(then) == without_versions(now),
        _ => false,
    }
}

/// Whether the manifest is data, in which each key has one meaning. In a build script, a version may decide anything.
pub fn has_known_keys(path: &str) -> bool {
    setup::manifest(path).is_some_and(|it| !matches!(it.format, ManifestFormat::Text { .. }))
}
