//! Reads the findings in the log of a linter, a formatter or a type checker.
//!
//! Most tools print a finding as below. Each ecosystem lists the other formats of its own tools.
//!
//! ```text
//! cart.py:3:1: F401 'os' imported but unused
//! ```

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::ecosystem::source::languages::all_source_knowledge;
use crate::ecosystem::source::patterns::pattern;
use crate::ecosystem::source::{FindingFormat, other_languages};
use crate::model::audit::lint_finding::LintFinding;

const MAX_LINE_BYTES: usize = 2000;
const MAX_RULES: usize = 4;

static USUAL_FORMAT: FindingFormat = FindingFormat::Whole(
    r"^\s*(?<path>[^\s:(][^:(]*\.[A-Za-z]\w*):(?<line>\d+)(?::|$)(?<message>.*)",
);

/// Every format with its compiled pattern. The usual format comes last, because it also matches the
/// lines of some others.
static FORMATS: LazyLock<Vec<(&FindingFormat, Regex)>> = LazyLock::new(|| {
    all_source_knowledge()
        .flat_map(|knowledge| knowledge.finding_formats)
        .chain(other_languages::FINDING_FORMATS)
        .chain([&USUAL_FORMAT])
        .map(|format| (format, pattern(format.pattern())))
        .collect()
});

/// Matches the name of a rule in a message: a code such as `E501`, or a name in brackets at the
/// end.
static RULE_IN_A_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b([A-Z]{1,5}[0-9]{3,5})\b|[\[(](?:Error/|Warning/)?([A-Za-z@][\w@/-]{2,60})[\])]\s*$",
    )
});

/// What one line of a log says.
enum LogLine<'a> {
    Finding {
        path: &'a str,
        line: &'a str,
        rules: Vec<String>,
    },
    RulesOfTheLastFinding(Vec<String>),
    Other,
}

/// Returns the findings in `log`, which must be free of terminal escapes. `root` is the repository
/// that the tool ran in, and findings outside it are left out.
pub fn read(log: &str, root: &Path) -> Vec<LintFinding> {
    let mut findings: Vec<LintFinding> = Vec::new();
    let (mut previous, mut heading) = ("", "");
    let mut is_about_the_last_finding = false;
    for text in log.lines().filter(|text| text.len() <= MAX_LINE_BYTES) {
        match read_line(text, previous, heading) {
            LogLine::Finding { .. } if findings.len() == LintFinding::MAX_KEPT => break,
            LogLine::Finding { path, line, rules } => {
                let location = relative(path, root).zip(line.parse().ok());
                is_about_the_last_finding = location.is_some();
                findings.extend(location.map(|(path, line)| LintFinding { path, line, rules }));
            }
            LogLine::RulesOfTheLastFinding(rules) if is_about_the_last_finding => {
                if let Some(last) = findings.last_mut() {
                    add_rules(last, rules);
                }
            }
            _ => is_about_the_last_finding &= !text.is_empty(),
        }
        if !text.starts_with(' ') {
            heading = text;
        }
        previous = text;
    }
    findings.dedup();
    findings
}

/// Reads one line. `previous` is the line above it, and `heading` is the last line that was not
/// indented.
fn read_line<'a>(text: &'a str, previous: &str, heading: &'a str) -> LogLine<'a> {
    let mut formats = FORMATS.iter();
    let Some((format, regex, found)) =
        formats.find_map(|(format, regex)| Some((format, regex, regex.captures(text)?)))
    else {
        return LogLine::Other;
    };
    let group = |name| found.name(name).map_or("", |group| group.as_str());
    let mut rules = named_rules(regex, &found);
    let (path, message) = match format {
        FindingFormat::Whole(_) => (group("path"), group("message")),
        FindingFormat::BelowItsMessage(_) => (group("path"), previous),
        FindingFormat::BelowItsPath(_) => (heading, ""),
        FindingFormat::RuleOfTheLastFinding(_) => return LogLine::RulesOfTheLastFinding(rules),
    };
    let mut asides = ["note:", "help:"].iter();
    if asides.any(|aside| message.trim_start().starts_with(aside)) {
        return LogLine::Other;
    }
    let in_the_message = RULE_IN_A_MESSAGE.captures_iter(message);
    rules.extend(in_the_message.map(|rule| rule.extract::<1>().1[0].to_owned()));
    rules.truncate(MAX_RULES);
    let line = group("line");
    LogLine::Finding { path, line, rules }
}

/// Returns what the groups matched whose names begin with `rule`.
fn named_rules(regex: &Regex, found: &Captures) -> Vec<String> {
    let names = regex.capture_names().flatten();
    names
        .filter(|name| name.starts_with("rule"))
        .filter_map(|name| Some(found.name(name)?.as_str().to_owned()))
        .collect()
}

fn add_rules(finding: &mut LintFinding, rules: Vec<String>) {
    for rule in rules.iter().map(|rule| rule.replace('-', "_")) {
        // rustc's note may say "implied by `-D warnings`", which does not name the finding's rule.
        if rule != "warnings" && !finding.rules.contains(&rule) && finding.rules.len() < MAX_RULES {
            finding.rules.push(rule);
        }
    }
}

fn relative(path: &str, root: &Path) -> Option<String> {
    let path = Path::new(path.trim_start_matches("./"));
    let inside = if path.is_absolute() {
        path.strip_prefix(root).ok()?
    } else {
        path
    };
    inside
        .to_str()
        .filter(|path| !path.is_empty())
        .map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(log: &str) -> Vec<String> {
        let show = |finding: LintFinding| {
            format!(
                "{}:{} {}",
                finding.path,
                finding.line,
                finding.rules.join(" ")
            )
        };
        read(log, Path::new("/repo"))
            .into_iter()
            .map(show)
            .collect()
    }

    #[test]
    fn a_finding_on_one_line_is_read_with_its_rules() {
        for (log, finding) in [
            ("./a.py:3:1: F401 'os' imported but unused", "a.py:3 F401"),
            (
                "a.py:1:0: W0611: Unused import os (unused-import)",
                "a.py:1 W0611 unused-import",
            ),
            (
                "a.py:4: error: Incompatible types  [assignment]\na.py:4: note: See the docs",
                "a.py:4 assignment",
            ),
            (
                "  /repo/a.py:4:5 - error: \"x\" is not defined (reportUndefinedVariable)",
                "a.py:4 reportUndefinedVariable",
            ),
            (
                "src/a.ts(7,3): error TS2322: Type 'string' is not assignable.",
                "src/a.ts:7 TS2322",
            ),
            (
                "# example.com/a\nvet: ./a.go:9:2: unreachable code",
                "a.go:9 ",
            ),
            (
                "a.rb:3:1: W: [Correctable] Lint/UselessAssignment: Useless assignment",
                "a.rb:3 Lint/UselessAssignment",
            ),
            (
                "[WARN] /repo/src/A.java:4:9: '7' is a magic number. [MagicNumber]",
                "src/A.java:4 MagicNumber",
            ),
            (
                "[ERROR] /repo/src/A.java:[4,9] cannot find symbol",
                "src/A.java:4 ",
            ),
            (
                "w: file:///repo/A.kt:2:5 Variable 'a' is never used",
                "A.kt:2 ",
            ),
            (
                "a.c:2:7: error: unused variable 'a' [-Werror=unused-variable]",
                "a.c:2 unused-variable",
            ),
        ] {
            assert_eq!(found(log), [finding]);
        }
    }

    #[test]
    fn a_finding_over_several_lines_is_read_with_its_rules() {
        let clippy = "error: unneeded `return`\n --> src/lib.rs:2:5\n  |\nnote: defined here\n --> src/b.rs:1:1\n  \
                      = note: `-D clippy::needless-return` implied by `-D warnings`\n";
        assert_eq!(found(clippy), ["src/lib.rs:2 clippy::needless_return"]);
        assert_eq!(
            found("F401 [*] `os` imported but unused\n --> a.py:1:8\n  |\n"),
            ["a.py:1 F401"]
        );
        assert_eq!(
            found("\n/repo/a.js\n  1:7  error  'x' is never used  no-unused-vars\n"),
            ["a.js:1 no-unused-vars"]
        );
        assert_eq!(
            found("\nIn a.sh line 3:\necho $1\n     ^-- SC2086 (info): Double quote.\n"),
            ["a.sh:3 SC2086"]
        );
    }

    #[test]
    fn findings_are_bounded_and_inside_the_repository() {
        assert!(found("/usr/lib/a.py:1: error: no\n12:30:01 started").is_empty());
        let log: String = (1..5000)
            .map(|line| format!("a.py:{line}:1: E501 too long\n"))
            .collect();
        assert_eq!(found(&log).len(), LintFinding::MAX_KEPT);
    }
}
