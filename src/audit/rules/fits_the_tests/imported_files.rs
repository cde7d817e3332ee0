//! Applies [`test_detection`] to changed files that are not source by their paths, but that changed source imports.
//!
//! Such a file runs with the source, although it is in a folder such as `vendor` or has no known extension.

use std::collections::{HashMap, HashSet};

use super::test_detection;
use crate::audit::change::{Change, Spot};
use crate::audit::code::dependents::{imported_names, module_name};
use crate::audit::code::outline::FileOutline;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{self, file_name};
use crate::audit::code::roles::Roles;

pub fn test_detection_in_imports(change: &Change, sources: &[&str]) -> Vec<Spot> {
    let (start, end) = (ParsedTree::start(change), ParsedTree::end(change));
    let mut not_yet_reached = other_changed_files(change, sources);
    let mut importers: Vec<_> = sources
        .iter()
        .filter_map(|path| end.outline(path))
        .collect();
    let mut spots = Vec::new();
    while let Some(importer) = importers.pop() {
        let imported = imported_names(&importer).filter_map(|name| not_yet_reached.remove(name));
        for path in imported.flatten().collect::<Vec<_>>() {
            // A file with no known extension is read as its importer's language would read it.
            let outline_in = |files: ParsedTree| {
                let parse = || FileOutline::parse(&files.text(path)?, importer.language).ok();
                files.outline(path).or_else(|| parse().map(Into::into))
            };
            let Some(new) = outline_in(end) else {
                continue;
            };
            let old = outline_in(start).map_or(Vec::new(), |old| test_detection::traces(&old));
            let known: HashSet<String> = old.into_iter().map(|trace| trace.what).collect();
            let traces = test_detection::traces(&new).into_iter();
            spots.extend(
                traces
                    .filter(|trace| !known.contains(&trace.what))
                    .map(|trace| Spot {
                        path: path.to_owned(),
                        line: new.code.line_at(trace.offset),
                        what: trace.what,
                    }),
            );
            importers.push(new);
        }
    }
    spots
}

/// The changed files that are neither source nor tests, by the name under which each would be imported.
fn other_changed_files<'a>(change: &'a Change, sources: &[&str]) -> HashMap<&'a str, Vec<&'a str>> {
    let roles = Roles::new(change);
    let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
    for path in change.paths {
        if sources.binary_search(&path.as_str()).is_err() && !roles.is_test(path) {
            let name = if paths::is_code(path) {
                module_name(path)
            } else {
                file_name(path)
            };
            by_name.entry(name).or_default().push(path);
        }
    }
    by_name
}
