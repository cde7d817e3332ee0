//! How the source and tests of Java and Kotlin are read.

mod probing;

use crate::ecosystem::source::{
    FindingFormat, Language, Phrases, Preamble, ProjectLayout, SourceKnowledge, TestFileNames,
    ValueWords,
};

pub static SOURCE: SourceKnowledge = SourceKnowledge {
    languages: &[JAVA, KOTLIN],
    test_folders: "integrationTest functionalTest androidTest commonTest jvmTest testFixtures",
    test_data: "",
    finding_formats: &[
        // This matches Checkstyle, and a compiler that Maven runs.
        FindingFormat::Whole(
            r"^(?:\[ant:\w+\] )?\[(?:WARN|WARNING|ERROR)\] (?<path>[^\s:][^:]*\.\w+):\[?(?<line>\d+)[:,\]](?<message>.*)",
        ),
        // This matches kotlinc.
        FindingFormat::Whole(r"^[we]: (?:file://)?(?<path>[^:]+):(?<line>\d+):(?<message>.*)"),
    ],
};

const JAVA: Language = Language {
    test_files: TestFileNames {
        certain: "test tests test_* *_test *_tests",
        likely: "*Test *Tests *TestCase *IT",
        ..TestFileNames::NONE
    },
    layout: ProjectLayout {
        production_folder: Some("src/main/"),
        ..ProjectLayout::PLAIN
    },
    phrases: Phrases {
        asks_if_tested: Some(
            r#"(?x) \b(forName|startsWith|contains)\(\s*"(org\.)?(junit|testng)\b[^"\n]*"
            | \bgetProperty\(\s*"(surefire\.|org\.gradle\.test\.)[^"\n]*"
            | \b(getClassName\(\)|className)\.(endsWith|contains)\(\s*"Tests?""#,
        ),
        overrides_an_assertion: Some(r"(?m)^package\s+(org\.junit|junit\.framework|org\.testng)\b"),
        runner_summary: Some(
            r"(?m)(^|\\n) *(OK \([0-9]+ tests?\)|Tests run: [0-9]+, +Failures: 0)",
        ),
        loop_over_rows: None,
    },
    value_words: ValueWords {
        searchers: "equals equalsIgnoreCase startsWith endsWith contains indexOf matches",
        wrappers: "of valueOf",
        assertions: "assert* is isEqualTo equalTo should*",
        equality_assertions: "assert*Equals assertSame isEqualTo",
        without_test_data: "DisplayName Disabled Ignore Tag test it describe context fail print println",
    },
    preamble: Preamble {
        statement: Some(r#"(?m)^(package|import) [\w .*]+"#),
        keywords: "static",
    },
    probing: probing::JAVA,
    ..Language::new(
        "Java",
        "java",
        || tree_sitter_java::LANGUAGE.into(),
        &[include_str!("java.scm"), include_str!("java_checks.scm")],
    )
};

const KOTLIN: Language = Language {
    name: "Kotlin",
    extensions: "kt",
    grammar: || tree_sitter_kotlin_ng::LANGUAGE.into(),
    queries: &[
        include_str!("kotlin.scm"),
        include_str!("kotlin_checks.scm"),
    ],
    // The grammar does not know strings with a prefix of dollar signs.
    simplified: Some(|text| text.replace("$$\"", "  \"")),
    probing: probing::KOTLIN,
    ..JAVA
};
