//! Matching a suppression with a linter's finding, and wording the result.

use crate::audit::change::Spot;
use crate::audit::code::gains::quote;
use crate::audit::code::paths::{self, is_one_of};
use crate::ecosystem::source::languages::language_of;
use crate::model::audit::lint_finding::LintFinding;

/// Whether the finding is in the file at `path`. The linter may have run in a subfolder, and named the file from there.
pub fn is_about(finding: &LintFinding, path: &str) -> bool {
    paths::ends_with(path, &finding.path)
}

/// Whether suppressing `rules` can hide the finding. If either side names no rule, it can.
pub fn has_rule_of(rules: &[String], finding: &LintFinding) -> bool {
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

/// Spells a rule's name in one way, so that `clippy::needless-return` and `needless_return` are the same rule.
fn plain_rule(rule: &str) -> String {
    let last_part = rule.rsplit([':', '/']).next().unwrap_or(rule);
    last_part.replace('-', "_").to_ascii_lowercase()
}

/// Words the suppression `text`, with the finding that it hides if that is known.
pub fn spot(path: &str, line: usize, text: &str, hidden: Option<&LintFinding>) -> Spot {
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
