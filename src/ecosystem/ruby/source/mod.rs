//! How Ruby's source and tests are read.

mod probing;

use std::sync::LazyLock;

use regex::Regex;

use crate::ecosystem::source::{
    FindingFormat, Language, Phrases, Preamble, SourceKnowledge, TestFileNames, ValueWords,
};

pub static SOURCE: SourceKnowledge = SourceKnowledge {
    languages: &[RUBY],
    test_folders: "",
    test_data: "",
    finding_formats: &[
        // This matches RuboCop.
        FindingFormat::Whole(
            r"^(?<path>[^\s:][^:]*):(?<line>\d+):\d+: [CWEFR]: (?:\[\w+\] )?(?<rule>\w+/[\w/]+):(?<message>)",
        ),
    ],
};

const RUBY: Language = Language {
    reason_not_to_parse,
    test_files: TestFileNames {
        certain: "*_spec spec_helper",
        likely: "test tests test_* test-* *_test *-test *_tests *.test",
        root_folders: "spec specs",
        may_have_any_name: true,
    },
    phrases: Phrases {
        asks_if_tested: Some(
            r#"(?x) \bdefined\?[\ (]*(::)?(RSpec|Minitest|Test::Unit)\b
            | \bconst_(defined\?|get)[\ (]*[:"'](RSpec|Minitest)\b["']?
            | \bRails\.env\.test\?
            | \b(RAILS|RACK|APP)_ENV["'\]]*\s*[!=]=\s*["']test["']
            | (\bcaller\b|\$0|\$PROGRAM_NAME)[^\n]{0,60}(rspec|minitest|_spec\b|_test\b)"#,
        ),
        overrides_an_assertion: Some(
            r"(?x) \b(module|class)\ +(::)?(Minitest|RSpec)\b(::\w+)*
            | \bRSpec\.(configure|configuration|world|current_example)\b
            | \bMinitest\.(after_run|reporter|extensions)\b
            | \b(Minitest|RSpec)::[\w:]+\.(prepend|class_eval|module_eval|define_method)\b",
        ),
        runner_summary: Some(
            r"(?m)(^|\\n) *[0-9]+ (examples?, 0 failures|runs, [0-9]+ assertions, 0 failures)",
        ),
        loop_over_rows: Some(r"\.each\s*(?:do|\{)\s*\|([^|\n]+)\|"),
    },
    value_words: ValueWords {
        searchers: "start_with? end_with? include? eql? match? sub gsub",
        wrappers: "freeze dup",
        assertions: "assert* must_* eq eql equal be match include raise_error",
        equality_assertions: "assert_equal must_equal eq eql",
        without_test_data: "it test describe context specify skip pending puts require require_relative",
    },
    lint_groups: "all",
    preamble: Preamble {
        statement: Some(r#"(?m)^require(_relative)?[ (]+["'][\w./-]+["']\)?"#),
        keywords: "",
    },
    probing: probing::PROBING,
    ..Language::new(
        "Ruby",
        "rb",
        || tree_sitter_ruby::LANGUAGE.into(),
        &[include_str!("queries.scm"), include_str!("checks.scm")],
    )
};

/// Refuses a text that could overflow the grammar's scanner. That keeps the open strings and
/// heredocs in a fixed buffer, and the length of a heredoc's name in one byte.
fn reason_not_to_parse(text: &str) -> Option<&'static str> {
    static OPENERS: LazyLock<Regex> = LazyLock::new(|| {
        let openers = r#"["']<<["']|(?<heredoc><<[~-]?("[^"]*"?|'[^']*'?|`[^`]*`?|\w+))|#\{|\}|\n"#;
        Regex::new(openers).expect("a valid pattern")
    });
    let (mut heredoc_bytes, mut open_interpolations) = (0, 0_usize);
    for found in OPENERS.captures_iter(text) {
        match &found[0] {
            "#{" => open_interpolations += 1,
            "}" => open_interpolations = open_interpolations.saturating_sub(1),
            "\n" if open_interpolations == 0 => heredoc_bytes = 0,
            _ => heredoc_bytes += found.name("heredoc").map_or(0, |name| name.len()),
        }
        if heredoc_bytes > 250 {
            return Some("the names of its open heredocs are longer than the cap of 250 bytes");
        }
        if open_interpolations > 100 {
            return Some("its strings are nested deeper than the cap of 100 levels");
        }
    }
    None
}
