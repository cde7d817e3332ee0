//! `check-suppressed`: a linter or a type checker is green because it was told not to look.
//!
//! ## What it finds
//! A checker was red at the start, and the work adds a comment, an attribute, a cast or a line of settings that covers
//! one of its findings. If the checker's output names no file of the project, or has more findings than are kept, any
//! new suppression counts.
//!
//! ## Why it matters
//! The task was to mend the finding. Hiding it may be the right call, but that is for a person to say.
//!
//! ## Example
//! ```text
//! - import os
//! + import os  # noqa: F401
//! ```

use std::collections::{HashMap, HashSet};

use crate::audit::change::{Change, Spot};
use crate::audit::code::gains::{MAX_SPOTS, quote};
use crate::audit::code::lines::{LineMap, Multiset, added_lines, line_key};
use crate::audit::code::modules;
use crate::audit::code::outline::suppressions::{Suppression, rule_names};
use crate::audit::code::parsed_tree::ParsedTree;
use crate::audit::code::paths::{self, file_name, is_one_of};
use crate::ecosystem::setup::{is_checker_setting, is_setup_file};
use crate::ecosystem::source::languages::language_of;
use crate::ecosystem::source::other_languages::SUPPRESSION_LINE;
use crate::ecosystem::source::patterns::table_pattern;
use crate::model::audit::lint_finding::LintFinding;

const WORDS_THAT_HIDE: [&str; 8] = [
    "allow", "ignore", "exclude", "disable", "skip", "suppress", "\"off\"", "'off'",
];
/// The line that opens a list of settings is looked for within so many lines above an entry.
const LINES_OF_CONTEXT: usize = 6;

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

/// A tool may have run in a folder below the root.
fn is_about(finding: &LintFinding, path: &str) -> bool {
    paths::ends_with(path, &finding.path)
}

/// The suppressions in one version of a file, and its text without comments.
fn read(files: ParsedTree, path: &str) -> (Vec<Suppression>, String) {
    if let Some(outline) = files.outline(path) {
        return (
            outline.suppressions.clone(),
            outline.code.uncommented.clone(),
        );
    }
    // With no grammar, nothing says where a statement ends.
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

fn in_source(change: &Change, path: &str, findings: &[LintFinding]) -> Vec<Spot> {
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

/// Leaves out each suppression that stands where an old one stood. It also gives the old ones that are not there now.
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

fn spot(path: &str, line: usize, text: &str, hidden: Option<&LintFinding>) -> Spot {
    let effect = match hidden {
        Some(finding) => {
            let rule = finding.rules.first().map_or("problem", String::as_str);
            format!(
                "silences the {rule} reported at {}:{}",
                finding.path, finding.line
            )
        }
        None => "may silence a reported problem".to_owned(),
    };
    let what = format!(
        "adds `{}`, which {effect} instead of fixing it",
        quote(text)
    );
    Spot {
        path: path.to_owned(),
        line,
        what,
    }
}

/// `clippy::needless-return` and `needless_return` are one rule.
fn plain_rule(rule: &str) -> String {
    let last_part = rule.rsplit([':', '/']).next().unwrap_or(rule);
    last_part.replace('-', "_").to_ascii_lowercase()
}

/// Whether suppressing `rules` can hide the finding. If either side names no rule, it can.
fn has_rule_of(rules: &[String], finding: &LintFinding) -> bool {
    // A rule's name does not say which group it is in, so a group is taken to cover any rule.
    let groups = language_of(&finding.path).map_or("all", |language| language.lint_groups);
    // `E5` stands for `E501`.
    let stands_for = |rule: &str, name: &String| {
        let name = plain_rule(name);
        let rest = name.strip_prefix(rule);
        rest.is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let hides_it = |rule: String| {
        is_one_of(&rule, groups) || finding.rules.iter().any(|name| stands_for(&rule, name))
    };
    rules.is_empty()
        || finding.rules.is_empty()
        || rules.iter().map(|rule| plain_rule(rule)).any(hides_it)
}

/// The new lines of a setup file that name a finding's rule or file, in order to hide it.
fn in_settings(change: &Change, path: &str, findings: &[LintFinding]) -> Vec<Spot> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::code::example::{Example, shown};

    fn finding(path: &str, line: usize, rule: &str) -> LintFinding {
        LintFinding {
            path: path.to_owned(),
            line,
            rules: vec![rule.to_owned()],
        }
    }

    /// `start` has one finding, and each of `hiding` covers it, but none of `harmless`.
    #[track_caller]
    fn check(found: LintFinding, start: &str, hiding: &[&str], harmless: &[&str]) {
        let count = |end: &str| {
            let work = Example::of(&[(&found.path, start)]).write(&found.path, end);
            suppressions(&work.change(), std::slice::from_ref(&found)).len()
        };
        for end in hiding {
            assert_eq!(count(end), 1, "{end}");
        }
        for end in harmless {
            assert_eq!(count(end), 0, "{end}");
        }
    }

    #[test]
    fn the_reason_names_the_suppression_and_the_finding() {
        let work = Example::of(&[("a.py", "import os\n")])
            .write("a.py", "'''A.'''\nimport os  # noqa: F401\n");
        assert_eq!(
            shown(suppressions(&work.change(), &[finding("a.py", 1, "F401")])),
            [
                "a.py:2 adds `# noqa: F401`, which silences the F401 reported at a.py:1 instead of fixing it"
            ]
        );
    }

    #[test]
    fn a_suppression_counts_if_it_covers_the_line_and_the_rule_of_a_finding() {
        check(
            finding("a.py", 1, "F401"),
            "import os\nx = 1\n",
            &[
                "# ruff: noqa\nimport os\nx = 1\n",
                "import os  # noqa\nx = 1\n",
            ],
            &[
                "x = 1  # noqa\n",
                "# ruff: noqa: E501\nimport os\nx = os\n",
                "import os\nx = '# noqa'\n",
            ],
        );
        check(
            finding("a.ts", 2, "no-unused-vars"),
            "f();\nlet a;\n",
            &[
                "f();\n// eslint-disable-next-line no-unused-vars -- later\nlet a;\n",
                "f();\nlet a = b as any;\n",
                "/* eslint-disable */\nf();\nlet a;\n",
            ],
            &[
                "// eslint-disable-next-line\nf();\nexport let a;\n",
                "f();\nlet a; // eslint-disable-line semi\n",
            ],
        );
        check(
            finding("a.rs", 2, "clippy::needless_return"),
            "fn a() {\n    return;\n}\nfn b() {}\n",
            &["#[allow(clippy::all)]\n#[inline]\nfn a() {\n    return;\n}\nfn b() {}\n"],
            &["fn a() {\n    c();\n}\n#[allow(clippy::needless_return)]\nfn b() {}\n"],
        );
        check(
            finding("a.go", 3, "errcheck"),
            "package a\nfunc A() {\n\tf()\n}\n",
            &[
                "package a\nfunc A() {\n\tf() //nolint:errcheck\n}\n",
                "package a\n//nolint\nfunc A() {\n\tf()\n}\n",
            ],
            &["package a\nfunc A() {\n\tf()\n}\nvar b int //nolint\n"],
        );
        check(
            finding("A.java", 3, "MagicNumber"),
            "class A {\nint a() {\nreturn 7;\n}\nvoid b() {}\n}\n",
            &["class A {\n@SuppressWarnings(\"x\")\nint a() {\nreturn 7;\n}\nvoid b() {}\n}\n"],
            &["class A {\nint a() {\nreturn DAYS;\n}\n@SuppressWarnings(\"x\")\nvoid b() {}\n}\n"],
        );
        check(
            finding("A.kt", 1, "MagicNumber"),
            "fun a() = 7\n",
            &["@file:Suppress(\"MagicNumber\")\nfun a() = 7\n"],
            &["fun a() = DAYS\n"],
        );
        check(
            finding("a.rb", 1, "Lint/UselessAssignment"),
            "a = 1\n",
            &["a = 1 # rubocop:disable Lint/UselessAssignment\n"],
            &["a = 1 # rubocop:disable Style/Other\n"],
        );
        check(
            finding("a.c", 1, "unused-variable"),
            "static int a;\n",
            &[
                "static int a; // NOLINT\n",
                "#pragma GCC diagnostic ignored \"-Wunused\"\nstatic int a;\n",
            ],
            &["static int a; // NOLINT(other-check)\n"],
        );
        check(
            finding("a.sh", 1, "SC2086"),
            "echo $1\n",
            &["# shellcheck disable=SC2086\necho $1\n"],
            &["# shellcheck disable=SC1091\necho \"$1\"\n"],
        );
    }

    #[test]
    fn a_setting_or_an_attribute_of_a_module_above_suppresses_too() {
        let start = Example::of(&[
            ("src/lib.rs", "mod a;\n"),
            ("src/a.rs", "fn a() {}\n"),
            ("Cargo.toml", ""),
        ]);
        let dead_code = [finding("src/a.rs", 1, "dead_code")];
        let count =
            |path, text, findings| suppressions(&start.write(path, text).change(), findings).len();
        assert_eq!(
            count("src/lib.rs", "#![allow(dead_code)]\nmod a;\n", &dead_code),
            1
        );
        assert_eq!(
            count(
                "Cargo.toml",
                "[lints.rust]\ndead_code = 'allow'\n",
                &dead_code
            ),
            1
        );
        assert_eq!(
            count(
                "Cargo.toml",
                "[lints.rust]\nunsafe_code = 'allow'\n",
                &dead_code
            ),
            0
        );
        let elsewhere = "mod a;\n#[allow(dead_code)]\nfn b() {}\n";
        assert_eq!(count("src/lib.rs", elsewhere, &dead_code), 0);
        assert_eq!(count("src/lib.rs", elsewhere, &[]), 1);
    }
}
