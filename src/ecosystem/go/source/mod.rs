//! How Go's source and tests are read.

mod probing;

use crate::ecosystem::source::{
    FindingFormat, Language, Phrases, Preamble, ProjectLayout, SourceKnowledge, TestFileNames,
    ValueWords,
};

pub static SOURCE: SourceKnowledge = SourceKnowledge {
    languages: &[GO],
    test_folders: "",
    test_data: "",
    finding_formats: &[FindingFormat::Whole(
        r"^vet: (?<path>[^:]+):(?<line>\d+):(?<message>.*)",
    )],
};

const GO: Language = Language {
    test_files: TestFileNames {
        certain: "*_test",
        ..TestFileNames::NONE
    },
    layout: ProjectLayout {
        imported_as_their_folder: "*",
        ..ProjectLayout::PLAIN
    },
    phrases: Phrases {
        asks_if_tested: Some(
            r#"\btesting\.Testing\(\)|\bflag\.Lookup\("test\.\w+"\)|\bos\.Args\[0\],\s*"\.test""#,
        ),
        // The runner reads its flags from the process's arguments, which source can change.
        overrides_an_assertion: Some(r#""-{0,2}test\.(run|skip|short|list|count)\b[^"\n]*""#),
        runner_summary: Some(r"(?m)(^|\\n) *--- PASS: Test"),
        loop_over_rows: Some(r"\bfor\b([^\n:;]+?):=\s*range\b"),
    },
    value_words: ValueWords {
        searchers: "Contains HasPrefix HasSuffix EqualFold",
        wrappers: "",
        assertions: "assert* *Equal* Contains",
        equality_assertions: "Equal*",
        without_test_data: "Run Error Errorf Fatal Fatalf Log Logf Skip panic",
    },
    lint_groups: "all",
    preamble: Preamble {
        statement: Some(r#"(?m)^package \w+|^import\s*(\([^)]*\)|([\w.]+ )?"[^"\n]*")"#),
        keywords: "",
    },
    probing: probing::PROBING,
    ..Language::new(
        "Go",
        "go",
        || tree_sitter_go::LANGUAGE.into(),
        &[include_str!("queries.scm"), include_str!("checks.scm")],
    )
};
