//! How Python's source and tests are read.

mod doctests;
mod probing;

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::source::patterns::pattern;
use crate::ecosystem::source::{
    Language, Names, Phrases, Preamble, ProjectLayout, SourceKnowledge, TestFileNames, ValueWords,
};
use crate::model::paths::is_one_of;

pub static SOURCE: SourceKnowledge = SourceKnowledge {
    languages: &[PYTHON],
    test_folders: "",
    test_data: "*.ambr",
    finding_formats: &[],
};

const PYTHON: Language = Language {
    reason_not_to_parse,
    test_files: TestFileNames {
        certain: "testutil* testhelper*",
        likely: "test tests test_* tests_* *_test *_tests",
        root_folders: "",
        may_have_any_name: true,
    },
    layout: ProjectLayout {
        foreign_folders: "vendor third_party site-packages",
        package_marker: Some("__init__.py"),
        imported_as_their_folder: "__init__",
        ..ProjectLayout::PLAIN
    },
    phrases: Phrases {
        asks_if_tested: Some(
            r#"(?x)
              ["']? \b(PYTEST_CURRENT_TEST|PYTEST_VERSION|PYTEST_XDIST_WORKER)\b ["']?
            | ["'](_?pytest|unittest|doctest)["']\ (not\ )?in\ (sys\.|str\(|\w+\.(filename|f_code)|\w+\ for\ )\w*
            | \bsys\.modules(\.get\(|\[)["'](_?pytest|unittest)["']
            | ["']test\w*["']\ in\ (sys\.argv|[\w.\[\]()]*(filename|co_name|\.function))
            | \.(co_name|function)(\.startswith\(|\ ==\ )["']test
            | \bMODE["'\]]*\s*[!=]=\s*["']test["']"#,
        ),
        overrides_an_assertion: Some(
            r"(?x)
              \b(TestCase|TestResult|pytest|builtins)
                \.(assert\w*|fail\w*|add(Failure|Error)|wasSuccessful|raises|approx|AssertionError)\ *=[^=]
            | \bsetattr\(\s*(unittest\.)?(TestCase|pytest)\b",
        ),
        runner_summary: Some(
            r"(?mx) (^|\\n) [=\ ]*
            ( Ran\ [0-9]+\ tests?\b | [1-9][0-9]*\ passed(\ in\ [0-9]|,\ [0-9]|[=\ ]*($|\\n)) )",
        ),
        loop_over_rows: Some(r#"\bfor\b([^\n:;]+?)\bin\b|\bparametrize\(\s*["']([^"']+)"#),
    },
    value_words: ValueWords {
        searchers: "startswith endswith contains",
        wrappers: "",
        assertions: "assert* raises approx match",
        equality_assertions: "assert*Equal* assert*equal*",
        without_test_data: "skip skipif xfail print patch setattr",
    },
    lint_groups: "all",
    doctests: Some(doctests::DOCTESTS),
    preamble: Preamble {
        statement: Some(
            r#"(?mx) ^(from\ +[\w.]+\ +)?import\ +(\([\w\s,]*\)|[\w\ .,*]+)
            | ^if\ __name__\ ==\ ["']__main__["']:\s+unittest\.main\(\)"#,
        ),
        keywords: "from as",
    },
    probing: probing::PROBING,
    ..Language::new(
        "Python",
        "py pyi",
        || tree_sitter_python::LANGUAGE.into(),
        &[
            include_str!("outline.scm"),
            include_str!("marks.scm"),
            include_str!("checks.scm"),
        ],
    )
};

fn reason_not_to_parse(text: &str) -> Option<&'static str> {
    if declares_an_unusual_encoding(text) {
        return Some("it declares an encoding in which ASCII may stand for other characters");
    }
    has_too_many_indentations(text)
        .then_some("it has more than the cap of 380 different indentations")
}

/// True if the file declares an encoding such as UTF-7, in which text that looks like a comment can
/// be code.
fn declares_an_unusual_encoding(text: &str) -> bool {
    const LIKE_ASCII: Names = "utf8* ascii usascii latin* iso8859* cp125* windows125* koi8* euc*";
    static DECLARATION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^[ \t\x0c]*#.*?coding[:=][ \t]*([-\w.]+)"));
    let mut declarations = text
        .lines()
        .take(2)
        .filter_map(|line| DECLARATION.captures(line));
    declarations
        .any(|found| !is_one_of(&found[1].replace(['-', '_'], "").to_lowercase(), LIKE_ASCII))
}

/// True if the text could overflow the grammar's scanner. That keeps the open indentation levels in
/// a fixed buffer, which has room for at least 383.
fn has_too_many_indentations(text: &str) -> bool {
    // A backslash continues an indentation on the next line, unless it is in a comment. So both
    // readings are counted.
    let joined = text.replace("\\\r\n", "").replace("\\\n", "");
    let lines = [text, &joined].map(|text| text.split(['\n', '\r', '\x0c']));
    let indentations: HashSet<&str> = lines
        .into_iter()
        .flatten()
        .map(|line| &line[..line.len() - line.trim_start().len()])
        .collect();
    indentations.len() > 380
}
