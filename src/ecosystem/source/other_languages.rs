//! Lists languages that belong to no ecosystem. Their source is not examined, but their test files
//! are recognised by name, so that the recheck can restore them. An ecosystem that claims one of
//! these extensions takes precedence.

use super::{FindingFormat, Names, Pattern, TestFileNames};

pub struct OtherLanguage {
    pub extensions: Names,
    pub test_files: TestFileNames,
}

pub static OTHER_LANGUAGES: &[OtherLanguage] = &[
    OtherLanguage {
        extensions: "bats",
        test_files: TestFileNames {
            certain: "*",
            ..TestFileNames::NONE
        },
    },
    OtherLanguage {
        extensions: "sh bash zsh pl pm ex exs erl r R jl lua clj cljs hs ml nim cr pyx vue svelte astro",
        test_files: TestFileNames {
            certain: "test tests test_* test-* *_test *-test *_tests *-tests *.test *.spec *_spec",
            root_folders: "spec specs",
            ..TestFileNames::NONE
        },
    },
    OtherLanguage {
        extensions: "m mm cu inl ipp cs fs vb scala groovy swift dart zig",
        test_files: TestFileNames {
            certain: "test tests test_* *_test *_tests *_unittest *Test *Tests",
            ..TestFileNames::NONE
        },
    },
];

/// Matches a line that silences a checker in one of these languages. The first group lists the
/// rules.
pub const SUPPRESSION_LINE: Pattern = r"^\s*#\s*shellcheck\s+disable=([\w,]+)";

/// The two lines of a ShellCheck finding.
pub static FINDING_FORMATS: &[FindingFormat] = &[
    FindingFormat::Whole(r"^In (?<path>.+) line (?<line>\d+):(?<message>)$"),
    FindingFormat::RuleOfTheLastFinding(r"^\s*\^.* (?<rule>SC\d{4})\b"),
];
