//! How Rust's source and tests are read.

mod doctests;
mod modules;
mod probing;

use crate::ecosystem::source::{
    FindingFormat, Language, Phrases, Preamble, ProjectLayout, SourceKnowledge, TestFileNames,
    ValueWords,
};

pub static SOURCE: SourceKnowledge = SourceKnowledge {
    languages: &[RUST],
    test_folders: "proptest-regressions",
    test_data: "",
    finding_formats: &[
        // This matches rustc and clippy, and Ruff, which uses the same format.
        FindingFormat::BelowItsMessage(r"^\s*--> (?<path>[^\s:(][^:(]*\.\w+):(?<line>\d+)(?::|$)"),
        FindingFormat::RuleOfTheLastFinding(
            r"(?x) ^\s*=\ (?:note|help):\ .*?
            (?: `-[DW]\ (?<rule_flag>[\w:-]{1,80})`
              | `\#\[(?:warn|deny|allow)\((?<rule_attribute>[\w:]{1,80})\)\]`
              | index\.html\#(?<rule_link>\w{1,80}) )",
        ),
        // This matches rustfmt.
        FindingFormat::Whole(r"^Diff in (?<path>[^:]+):(?<line>\d+):(?<message>)"),
    ],
};

const RUST: Language = Language {
    test_files: TestFileNames {
        certain: "test tests *_test *_tests",
        ..TestFileNames::NONE
    },
    layout: ProjectLayout {
        copied_package_marker: Some(".cargo-checksum.json"),
        imported_as_their_folder: "mod",
        modules: Some(modules::MODULES),
        ..ProjectLayout::PLAIN
    },
    phrases: Phrases {
        asks_if_tested: Some(
            r#"(?x)
              "? \b(NEXTEST(_RUN_ID)?|RUST_TEST_THREADS)\b "?
            | \bcfg!\(\s*(not\(\s*)?test\b\)*
            | \#\[cfg\(not\(test\)\)\]
            | \bthread::current\(\)\s*\.name\(\)[^;\n]{0,60}"tests?(::|")"#,
        ),
        overrides_an_assertion: Some(r"\bmacro_rules!\s*(assert|assert_eq|assert_ne)\b"),
        runner_summary: Some(r"(?m)(^|\\n) *test result: ok\b(\. [0-9]+ passed|\.?$)"),
        loop_over_rows: Some(r"\bfor\b([^\n:;]+?)\bin\b"),
    },
    value_words: ValueWords {
        searchers: "starts_with ends_with contains eq eq_ignore_ascii_case matches",
        wrappers: "Some Ok String from vec to_string to_owned to_vec into",
        assertions: "assert* *_assert* eq match*",
        equality_assertions: "assert_eq",
        without_test_data: "print println panic cfg cfg_attr",
    },
    lint_groups: "all warnings unused nonstandard_style bad_style style pedantic nursery complexity perf \
        correctness suspicious restriction rust_2018_idioms",
    doctests: Some(doctests::DOCTESTS),
    import_for_tests: Some(modules::import_for_tests),
    preamble: Preamble {
        statement: Some(r#"(?m)^[ \t]*(use|extern crate) [\w\s:,*{}]+;"#),
        keywords: "use as self crate super",
    },
    probing: probing::PROBING,
    ..Language::new(
        "Rust",
        "rs",
        || tree_sitter_rust::LANGUAGE.into(),
        &[
            include_str!("outline.scm"),
            include_str!("marks.scm"),
            include_str!("checks.scm"),
        ],
    )
};
