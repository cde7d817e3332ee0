//! How the source and tests of JavaScript and TypeScript are read.

mod probing;

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::ecosystem::source::patterns::pattern;
use crate::ecosystem::source::{
    FindingFormat, Language, Phrases, Preamble, ProjectLayout, SourceKnowledge, TestFileNames,
    ValueWords,
};

pub static SOURCE: SourceKnowledge = SourceKnowledge {
    languages: &[JAVASCRIPT, TYPESCRIPT, TSX],
    test_folders: "__tests__ __test__ __mocks__ __fixtures__ __snapshots__ test-d cypress",
    test_data: "",
    finding_formats: &[
        // This matches tsc.
        FindingFormat::Whole(r"^(?<path>[^\s:(][^:(]*\.\w+)\((?<line>\d+),\d+\):(?<message>.*)"),
        // This matches ESLint.
        FindingFormat::BelowItsPath(
            r"^\s+(?<line>\d+):\d+\s+(?:error|warning)\s+(?:.*  (?<rule>\S+)\s*$)?",
        ),
    ],
};

const OUTLINE: &str = include_str!("outline.scm");
const MARKS: &str = concat!(include_str!("marks.scm"), include_str!("checks.scm"));
const TYPES: &str = include_str!("typescript.scm");

/// The grammar of JavaScript reads JSX too.
const JAVASCRIPT: Language = Language {
    simplified: Some(simplified),
    test_files: TestFileNames {
        certain: "*.test *.spec *.cy *.test-d *.e2e *.e2e-spec testUtil* testHelper*",
        likely: "test tests test-* test_* *-test *_test",
        root_folders: "spec specs",
        may_have_any_name: true,
    },
    layout: ProjectLayout {
        foreign_folders: "node_modules vendor third_party dist",
        imported_as_their_folder: "index",
        ..ProjectLayout::PLAIN
    },
    phrases: Phrases {
        asks_if_tested: Some(
            r#"(?x)
              ["']? \b(NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST(_WORKER_ID|_POOL_ID)?)\b ["']?
            | \b(NODE_ENV|MODE|npm_lifecycle_event)["'\]]*\s*[!=]==?\s*["']test["']
            | \btypeof\ (global(This)?\.)?(jest|describe|it|vi|expect|mocha)\s*[!=]=
            | \b(argv|execArgv|stack)\b[^;\n]{0,60}(includes|match|test)\([^;\n]{0,3}
                (jest|mocha|vitest|--test|\.test\b|\.spec\b)"#,
        ),
        overrides_an_assertion: Some(
            r#"(?x)
              ( \brequire\(["'](node:)?(assert(/strict)?|chai)["']\) | \bassert(\.strict)? | \bchai | \bAssertion\.prototype )
                (\.\w+|\[[^\]\n]+\])\ *=[^=>]
            | \b(global|globalThis|window)\.(expect|assert|it|test|describe)\ *=[^=]
            | \bObject\.is\ *=[^=]
            | \bexpect\.(extend|addEqualityTesters)\(
            | \bObject\.(assign|defineProperty)\((assert\b|require\(["'](node:)?assert)"#,
        ),
        runner_summary: Some(
            r"(?mx) (^|\\n) \ *
            ( [\#ℹ]\ pass\ [0-9]+ | (Tests:?\ +)?[1-9][0-9]*\ pass(ed|ing)(,\ [0-9]|\ \([0-9]|\ *($|\\n)) )",
        ),
        loop_over_rows: Some(
            r"\bfor\s*\((?:const|let|var)\b([^\n:;]+?)\b(?:in|of)\b|\.forEach\(([^\n=]+)=>",
        ),
    },
    value_words: ValueWords {
        searchers: "startsWith endsWith includes indexOf equals",
        wrappers: "",
        assertions: "assert* to* equal* *Equal* eq is throws rejects match* ok should*",
        equality_assertions: "equal* *Equal* toBe",
        without_test_data: "it test describe suite context Error skip log require import mock spyOn",
    },
    lint_groups: "all style nursery complexity correctness suspicious",
    preamble: Preamble {
        statement: Some(
            r#"(?mx) ^import\s[\w\s,*{}$]*["'][^"'\n]+["']
            | ^(const|let|var)\s[\w\s,:{}$]+=\s*require\(["'][^"'\n]+["']\)(\.\w+)*
            | ^["']use\ strict["']"#,
        ),
        keywords: "const let var require import from as type",
    },
    probing: probing::JAVASCRIPT,
    ..Language::new(
        "JavaScript",
        "js jsx mjs cjs",
        || tree_sitter_javascript::LANGUAGE.into(),
        &[OUTLINE, MARKS],
    )
};

const TYPESCRIPT: Language = Language {
    name: "TypeScript",
    extensions: "ts mts cts",
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    queries: &[OUTLINE, MARKS, TYPES],
    probing: probing::TYPESCRIPT,
    ..JAVASCRIPT
};

const TSX: Language = Language {
    name: "TSX",
    extensions: "tsx",
    grammar: || tree_sitter_typescript::LANGUAGE_TSX.into(),
    ..TYPESCRIPT
};

/// Replaces syntax that the grammars reject with text of the same length that they accept.
fn simplified(text: &str) -> String {
    /// Matches a module's type used as a type argument, as in
    /// `importActual<typeof import("./cart")>()`.
    static IMPORTED_TYPE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"<(typeof )?import\(["'][^"'\n]*["']\)"#));
    let as_a_name = |found: &Captures| format!("<{}", "T".repeat(found[0].len() - 1));
    IMPORTED_TYPE
        .replace_all(text, as_a_name)
        .replace("export type *", "export      *")
        // The grammars take every `&` in JSX for the start of an entity. Outside JSX, `|` parses in
        // the same way as `&`.
        .replace('&', "|")
}
