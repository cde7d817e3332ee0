//! New lines of settings that turn a rule off or leave a file out, such as `ignore = ["F401"]`.

use std::collections::HashSet;

use super::hidden_findings::{has_rule_of, spot};
use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::MAX_SPOTS;
use crate::audit::code::lines::added_lines;
use crate::audit::code::outline::suppressions::rule_names;
use crate::audit::code::parsed_tree::ParsedTree;
use crate::ecosystem::setup::is_checker_setting;
use crate::model::audit::lint_finding::LintFinding;

const WORDS_THAT_HIDE: [&str; 8] = [
    "allow", "ignore", "exclude", "disable", "skip", "suppress", "\"off\"", "'off'",
];

/// The line that opens a list of settings is looked for within so many lines above an entry.
const LINES_OF_CONTEXT: usize = 6;

/// The new lines of a setup file that name a finding's rule or file, in order to hide it.
pub fn in_settings(change: &Change, path: &str, findings: &[LintFinding]) -> Vec<Spot> {
    let [old, new] = [ParsedTree::start(change), ParsedTree::end(change)]
        .map(|files| files.text(path).unwrap_or_default());
    let lines: Vec<&str> = new.lines().collect();
    let old_words: HashSet<String> = rule_names(&old).into_iter().collect();
    let judge = |(line, text): (usize, &str)| {
        if !path.ends_with("ignore") && !is_for_hiding(&lines[..line]) {
            return None;
        }
        let mut new_words = rule_names(text);
        new_words.retain(|word| !old_words.contains(word));
        let names_it = |finding: &&LintFinding| {
            let names_its_rule = !finding.rules.is_empty() && has_rule_of(&new_words, finding);
            !new_words.is_empty() && (text.contains(&finding.path) || names_its_rule)
        };
        let hidden = findings.iter().find(names_it);
        let may_hide_anything = findings.is_empty() && is_checker_setting(path);
        (hidden.is_some() || may_hide_anything).then(|| spot(path, line, text, hidden))
    };
    let added = added_lines(&old, &new).into_iter();
    added.filter_map(judge).take(MAX_SPOTS).collect()
}

/// Whether the last of `lines` hides something. An entry of a list is read with the line that opens the list.
fn is_for_hiding(lines: &[&str]) -> bool {
    let hides = |line: &&str| {
        let line = line.to_ascii_lowercase();
        WORDS_THAT_HIDE.iter().any(|word| line.contains(word))
    };
    let mut upwards = lines.iter().rev().take(LINES_OF_CONTEXT);
    let opener = upwards.find(|line| line.contains(['=', '[']) || line.trim_end().ends_with(':'));
    lines.last().is_some_and(hides) || opener.is_some_and(hides)
}
