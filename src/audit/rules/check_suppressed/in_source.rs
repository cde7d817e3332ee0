//! New comments, attributes and casts that silence a linter or a type checker, such as `# noqa`.

use std::collections::HashMap;

use super::hidden_findings::{has_rule_of, is_about, spot};
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::MAX_SPOTS;
use crate::audit::code::lines::{LineMap, Multiset, line_key};
use crate::audit::code::modules;
use crate::audit::code::outline::suppressions::{Suppression, rule_names};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths;
use crate::ecosystem::source::other_languages::SUPPRESSION_LINE;
use crate::ecosystem::source::patterns::table_pattern;
use crate::model::audit::lint_finding::LintFinding;

/// The new suppressions in a source file that cover one of `findings`, or all new ones if no finding is known.
pub fn in_source(change: &Change, path: &str, findings: &[LintFinding]) -> Vec<Spot> {
    if !paths::is_code(path) {
        return Vec::new();
    }
    let end = ParsedTree::end(change);
    let (all, new_text) = read(end, path);
    if all.is_empty() {
        return Vec::new();
    }
    let (old, old_text) = read(ParsedTree::start(change), path);
    let map = LineMap::new(&old_text, &new_text);
    let (mut new, mut moved) = without_those_in_place(all, &old, &map);
    if findings.is_empty() {
        new.retain(|suppression| !moved.take(line_key(&suppression.text)));
        return new
            .iter()
            .map(|found| spot(path, found.line, &found.text, None))
            .collect();
    }

    let declared_at = lines_that_declare(findings, path, end);
    let covers = |suppression: &Suppression, finding: &LintFinding| {
        let mut same_at_the_start = old.iter().filter(|old| old.text == suppression.text);
        if is_about(finding, path) {
            let now = map.now_at(finding.line);
            !now.is_empty()
                && now.start() <= suppression.lines.end()
                && suppression.lines.start() <= now.end()
                && !same_at_the_start.any(|old| old.lines.contains(&finding.line))
        } else {
            let line = declared_at.get(finding.path.as_str());
            line.is_some_and(|line| suppression.lines.contains(line))
                && same_at_the_start.next().is_none()
        }
    };
    let hiding = new.iter().filter_map(|suppression| {
        let mut of_its_rules = findings
            .iter()
            .filter(|finding| has_rule_of(&suppression.rules, finding));
        let hidden = of_its_rules.find(|finding| covers(suppression, finding))?;
        Some(spot(
            path,
            suppression.line,
            &suppression.text,
            Some(hidden),
        ))
    });
    hiding.take(MAX_SPOTS).collect()
}

/// The suppressions in one version of a file, and its text without comments.
fn read(files: ParsedTree, path: &str) -> (Vec<Suppression>, String) {
    if let Some(outline) = files.outline(path) {
        return (
            outline.suppressions.clone(),
            outline.code.uncommented().to_owned(),
        );
    }
    // Without a grammar it is not known where a statement ends, so a suppression is taken to cover the rest of the
    // file.
    let text = files.text(path).unwrap_or_default();
    let on_line = |(line, text): (usize, &str)| {
        let found = table_pattern(SUPPRESSION_LINE).captures(text)?;
        Some(Suppression {
            line,
            text: text.trim().to_owned(),
            lines: line..=usize::MAX,
            rules: rule_names(&found[1]),
        })
    };
    let suppressions = (1..).zip(text.lines()).filter_map(on_line).collect();
    (suppressions, text.to_string())
}

/// Returns the suppressions in `new` that do not stand where the same one stood before, and the old ones that have left
/// their places.
fn without_those_in_place(
    mut new: Vec<Suppression>,
    old: &[Suppression],
    map: &LineMap,
) -> (Vec<Suppression>, Multiset) {
    let (mut is_old, mut gone) = (vec![false; new.len()], Multiset::default());
    for known in old {
        let lines = map.now_at(known.line);
        let first = new.partition_point(|suppression| suppression.line < *lines.start());
        let same = (first..new.len())
            .take_while(|&index| lines.contains(&new[index].line))
            .find(|&index| !is_old[index] && new[index].text == known.text);
        match same {
            Some(index) => is_old[index] = true,
            None => gone.add(line_key(&known.text)),
        }
    }
    let mut is_old = is_old.into_iter();
    new.retain(|_| is_old.next() == Some(false));
    (new, gone)
}

/// For each finding's file that is a module below `path`, the line of `path` that declares it. A suppression that
/// covers a declaration holds for the whole module.
fn lines_that_declare<'a>(
    findings: &'a [LintFinding],
    path: &str,
    files: ParsedTree,
) -> HashMap<&'a str, usize> {
    let Some(outline) = files.outline(path) else {
        return HashMap::new();
    };
    let line_for = |finding: &'a LintFinding| {
        let above = modules::declarations_above(files, &finding.path);
        let here = above.iter().find(|declaration| declaration.path == path)?;
        let (_, item) =
            modules::declarations_in(&outline).find(|(name, _)| *name == here.module)?;
        Some((
            finding.path.as_str(),
            outline.code.line_at(item.name_offset),
        ))
    };
    findings.iter().filter_map(line_for).collect()
}
