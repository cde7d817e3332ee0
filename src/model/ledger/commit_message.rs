//! The message of an iteration's commit: its subject, and the trailer that names its run.

use crate::model::gates::quote;

/// The key of the git trailer whose value is the run's uid.
pub const RUN_TRAILER: &str = "Loop-Run";
const PLACEHOLDERS: &str = "use {k}, {n}, {title} or {issue}, and {{ or }} for a brace";

/// A parsed `--commit-subject`. It is parsed before it is filled in, so braces in a title are never
/// read as placeholders.
#[derive(Clone, Debug, PartialEq)]
pub struct SubjectTemplate(Vec<SubjectPiece>);

#[derive(Clone, Debug, PartialEq)]
enum SubjectPiece {
    Text(String),
    Iteration,
    Budget,
    Title,
    Issue,
}

impl std::str::FromStr for SubjectTemplate {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let mut rest = typed.trim();
        if rest.is_empty() || rest.contains(char::is_control) {
            return Err("must be one line, such as 'fix: {title} ({k}/{n})'".to_owned());
        }
        let mut pieces = Vec::new();
        while let Some(at) = rest.find(['{', '}']) {
            pieces.push(SubjectPiece::Text(rest[..at].to_owned()));
            rest = &rest[at..];
            let is_doubled = rest.starts_with("{{") || rest.starts_with("}}");
            let end = if is_doubled {
                2
            } else {
                rest.find('}').map_or(rest.len(), |close| close + 1)
            };
            pieces.push(match &rest[..end] {
                _ if is_doubled => SubjectPiece::Text(rest[..1].to_owned()),
                "{k}" => SubjectPiece::Iteration,
                "{n}" => SubjectPiece::Budget,
                "{title}" => SubjectPiece::Title,
                "{issue}" => SubjectPiece::Issue,
                unknown => return Err(format!("{unknown} is not a placeholder; {PLACEHOLDERS}")),
            });
            rest = &rest[end..];
        }
        pieces.push(SubjectPiece::Text(rest.to_owned()));
        Ok(Self(pieces))
    }
}

impl Default for SubjectTemplate {
    /// The subject that keel uses.
    fn default() -> Self {
        "loop({k}/{n}): {title}".parse().expect("it is a template")
    }
}

impl SubjectTemplate {
    /// Fills in the template for a brief. If there is no title, a placeholder is left for the agent
    /// to fill in.
    pub fn fill(&self, issue: &str, iteration: i64, budget: i64, title: Option<&str>) -> String {
        let fill = |piece: &SubjectPiece| match piece {
            SubjectPiece::Text(text) => text.clone(),
            SubjectPiece::Iteration => iteration.to_string(),
            SubjectPiece::Budget => budget.to_string(),
            SubjectPiece::Title => quote::title_in_a_subject(title),
            SubjectPiece::Issue => quote::title_in_a_subject(Some(issue)),
        };
        self.0.iter().map(fill).collect()
    }

    /// Fills in the template for a commit that loopdb makes itself. If there is no title, the issue
    /// is used in its place.
    pub fn fill_for_a_commit(
        &self,
        issue: &str,
        iteration: i64,
        budget: i64,
        title: Option<&str>,
    ) -> String {
        self.fill(
            issue,
            iteration,
            budget,
            Some(title.unwrap_or(&format!("issue {issue}"))),
        )
    }
}

/// The whole message of a commit that loopdb makes for the run with this `uid`.
pub fn with_run_trailer(subject: &str, uid: &str) -> String {
    format!("{subject}\n\n{RUN_TRAILER}: {uid}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_template_has_placeholders() {
        let template: SubjectTemplate = "fix({issue}): {title} {{{k}/{n}}}".parse().unwrap();
        assert_eq!(
            template.fill("{k}", 2, 30, Some("a {n} é\nmore")),
            "fix({k}): a {n} é {2/30}"
        );
    }

    #[test]
    fn what_is_no_template_is_named() {
        for (typed, named) in [
            ("a {K}", "{K}"),
            ("{title", "{title"),
            ("a } b", "}"),
            ("{}", "{}"),
            ("{é", "{é"),
        ] {
            assert!(
                typed
                    .parse::<SubjectTemplate>()
                    .unwrap_err()
                    .starts_with(&format!("{named} is not")),
                "{typed}"
            );
        }
        for typed in ["", " ", "a\nb"] {
            assert!(
                typed
                    .parse::<SubjectTemplate>()
                    .unwrap_err()
                    .contains("one line"),
                "{typed}"
            );
        }
    }
}
