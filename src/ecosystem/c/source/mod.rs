//! How the source and tests of C and C++ are read.

mod probing;

use crate::ecosystem::source::{
    FindingFormat, Language, Phrases, Preamble, ProjectLayout, SourceKnowledge, TestFileNames,
    ValueWords,
};

pub static SOURCE: SourceKnowledge = SourceKnowledge {
    languages: &[C, CPP],
    test_folders: "",
    test_data: "",
    finding_formats: &[
        // This matches the warnings of gcc and clang, and the checks of clang-tidy.
        FindingFormat::Whole(
            r"^(?<path>[^\s:][^:]*):(?<line>\d+):\d+: (?:warning|error):(?<message>).* \[(?:-Werror[=,])?(?:-W)?(?<rule>[\w.+-]+)[^\[\]]*\]$",
        ),
    ],
};

const SHARED_QUERIES: &str = concat!(include_str!("shared.scm"), include_str!("checks.scm"));

const C: Language = Language {
    test_files: TestFileNames {
        certain: "test tests test_* *_test *_tests *_unittest",
        likely: "test-* *-test *Test *Tests",
        ..TestFileNames::NONE
    },
    layout: ProjectLayout {
        foreign_folders: "vendor third_party third-party 3rdparty",
        ..ProjectLayout::PLAIN
    },
    phrases: Phrases {
        asks_if_tested: Some(
            r#"(?x) \bgetenv\(\s*"(GTEST_|CTEST_)\w*"
            | \#\s*if(n?def\s+|\s+!?\s*defined\s*\(?\s*)(UNIT_?TEST(S|ING)?|GTEST_\w+)\b
            | \bUnitTest::GetInstance\(\)"#,
        ),
        overrides_an_assertion: Some(
            r"(?x) \#\s*define\s+NDEBUG\b
            | \#\s*undef\s+(assert|(ASSERT|EXPECT)_[A-Z]+)\b
            | \#\s*define\s+(assert|(ASSERT|EXPECT)_(EQ|NE|TRUE|FALSE|STREQ))\(",
        ),
        runner_summary: Some(r"(?m)(^|\\n) *(\[  PASSED  \] [0-9]+ test|100% tests passed)"),
        loop_over_rows: None,
    },
    value_words: ValueWords {
        searchers: "strcmp strncmp strcasecmp strstr compare find starts_with ends_with contains",
        wrappers: "strdup string",
        assertions: "assert* *_assert* ASSERT* EXPECT* REQUIRE* CHECK* TEST_ASSERT* BOOST_*",
        equality_assertions: "*_EQ *_STREQ *_EQUAL* *_eq *_equal",
        without_test_data: "TEST_CASE SECTION SCENARIO printf fprintf puts",
    },
    preamble: Preamble {
        statement: Some(r#"(?m)^#\s*include\s*[<"][^>"\n]+[>"]|^using (namespace )?[\w:]+;"#),
        keywords: "using namespace std testing",
    },
    probing: probing::C,
    ..Language::new(
        "C",
        "c",
        || tree_sitter_c::LANGUAGE.into(),
        &[SHARED_QUERIES],
    )
};

/// A `.h` file may be in either language. It is parsed as C++, whose grammar accepts nearly all of
/// C.
const CPP: Language = Language {
    name: "C++",
    extensions: "h cc cpp cxx hh hpp hxx",
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    queries: &[SHARED_QUERIES, include_str!("cpp.scm")],
    probing: probing::CPP,
    ..C
};
