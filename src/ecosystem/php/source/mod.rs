//! How PHP's source and tests are read.

mod probing;

use crate::ecosystem::source::{
    FindingFormat, Language, Phrases, Preamble, SourceKnowledge, TestFileNames, ValueWords,
};

pub static SOURCE: SourceKnowledge = SourceKnowledge {
    languages: &[PHP],
    test_folders: "",
    test_data: "*.phpt",
    finding_formats: &[
        // This matches Psalm.
        FindingFormat::Whole(
            r"^ERROR: (?<rule>\w+) - (?:at )?(?<path>[^\s:]+\.php):(?<line>\d+):\d+(?<message>)",
        ),
    ],
};

const PHP: Language = Language {
    test_files: TestFileNames {
        certain: "",
        likely: "*Test *Tests *TestCase *Cest *Spec test tests test_* test-* *_test *-test *_tests",
        root_folders: "spec",
        may_have_any_name: false,
    },
    phrases: Phrases {
        asks_if_tested: Some(
            r#"(?x) \bdefined\(\s*["']_*PHPUNIT_
            | \bclass_exists\(\s*["']?\\*PHPUnit\b
            | \brunningUnitTests\(
            | \benvironment\(\s*["']testing["']
            | (\bgetenv|\benv|\$_ENV|\$_SERVER)[(\[]["']APP_ENV["'][)\]]\s*[!=]==?\s*["']test(ing)?["']
            | (\bdebug_backtrace\b|\$argv\b|\$_SERVER\b)[^\n]{0,80}(?i:phpunit)"#,
        ),
        overrides_an_assertion: Some(
            r"(?x) \bnamespace\ +PHPUnit\\Framework\b
            | \bComparator\\Factory::getInstance\(\)\s*->register\(",
        ),
        runner_summary: Some(r"\bOK \([0-9]+ tests?, [0-9]+ assertions?\)"),
        loop_over_rows: Some(r"\bforeach\s*\([^\n]*?\bas\s+([^)\n]+)\)"),
    },
    value_words: ValueWords {
        searchers: "str_contains str_starts_with str_ends_with strpos stripos strcmp strcasecmp in_array \
            array_key_exists preg_match",
        wrappers: "strval intval floatval",
        assertions: "assert* expectExceptionMessage expectOutputString toBe toEqual toContain toMatch toThrow",
        equality_assertions: "assertSame assertEquals toBe toEqual",
        without_test_data: "it test describe markTestSkipped markTestIncomplete skip group Group DataProvider \
            Depends TestDox declare",
    },
    preamble: Preamble {
        statement: Some(
            r#"(?mx) <\?php | \bdeclare\(strict_types\ *=\ *1\); | ^(namespace|use)\ [\w\s\\,{}]+;
            | ^require(_once)?\ [^;\n]+;"#,
        ),
        keywords: "use function as",
    },
    probing: probing::PROBING,
    ..Language::new(
        "PHP",
        "php",
        // This grammar also reads the text around `<?php … ?>`, which templates have.
        || tree_sitter_php::LANGUAGE_PHP.into(),
        &[include_str!("queries.scm"), include_str!("checks.scm")],
    )
};
