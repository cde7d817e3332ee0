//! Describes how an ecosystem's source and tests are read.
//!
//! A language consists of a tree-sitter grammar, some queries and a table. The queries label parts
//! of the syntax tree with the names in [`captures`], and from those the audit builds the same kind
//! of outline for every language. The table holds what a syntax tree cannot say, such as how test
//! files are named. Start a new table from [`Language::new`], and fill in only what the language
//! has.

pub mod captures;
pub mod check_words;
pub mod languages;
pub mod other_languages;
pub mod patterns;
pub mod probing;
pub mod tolerances;

use self::probing::Probing;

/// A list of names separated by spaces, in which `*` matches any text, such as `"test_* *_test"`.
pub type Names = &'static str;

/// A regular expression in the syntax of the `regex` crate, in which `\w` and `\b` know only ASCII.
pub type Pattern = &'static str;

/// What the audit needs to read one ecosystem's source.
pub struct SourceKnowledge {
    /// The ecosystem's languages. Each grammar is one language.
    pub languages: &'static [Language],
    /// Folders in which this ecosystem's tools keep tests or their helpers. Every file in one
    /// counts as a test file. Common names such as `tests` and `testdata` need not be listed.
    pub test_folders: Names,
    /// Files that hold what tests expect, such as `*.snap`.
    pub test_data: Names,
    /// The formats in which its linters and type checkers print a finding, other than
    /// `path:line: message`.
    pub finding_formats: &'static [FindingFormat],
}

/// The grammar, the queries and the table of one language.
pub struct Language {
    /// The name that messages use. It must be unique.
    pub name: &'static str,
    /// The extensions of its files, without the dot.
    pub extensions: Names,
    pub grammar: fn() -> tree_sitter::Language,
    /// The texts of its `.scm` files. They are compiled as one query, when a file in the language
    /// is first parsed.
    pub queries: &'static [&'static str],
    /// Returns a reason if a text must not be parsed, worded to follow "was not examined, because".
    /// Some grammars have a scanner in C that aborts the process on extreme input, and some files
    /// declare another encoding.
    pub reason_not_to_parse: fn(text: &str) -> Option<&'static str>,
    /// Rewrites syntax that the grammar does not know into syntax that it does. Every byte must
    /// keep its offset, because the rules read the original text at the offsets that the syntax
    /// tree gives.
    pub simplified: Option<fn(text: &str) -> String>,
    pub test_files: TestFileNames,
    pub layout: ProjectLayout,
    pub phrases: Phrases,
    pub value_words: ValueWords,
    pub preamble: Preamble,
    pub probing: Probing,
    /// Names that stand for many lints, so that suppressing one of them may hide any finding.
    pub lint_groups: Names,
    /// Leave this `None` if examples in the documentation are never run as tests.
    pub doctests: Option<Doctests>,
    /// Set this if tests inside a source file can use that file's imports. The function gets an
    /// import statement and the range of one `@import_name` in it. It returns a statement that
    /// imports only that name, and only for the tests.
    pub import_for_tests: Option<fn(statement: &str, name: std::ops::Range<usize>) -> String>,
}

/// The names by which a test file is recognised. They are matched against the file's name without
/// its extension.
pub struct TestFileNames {
    /// A file with such a name is a test, whatever it holds.
    pub certain: Names,
    /// A file with such a name is a test only if its content agrees. Source may have such a name
    /// too, as `HitTest.java` does.
    pub likely: Names,
    /// Folders at the root of the repository in which this language's files are tests, such as
    /// `spec`.
    pub root_folders: Names,
    /// True if projects often configure their runner to find tests under other names. Any file that
    /// has tests and no `@export` then counts as a test file.
    pub may_have_any_name: bool,
}

/// The conventions for a project's folders, which show what role a file has.
pub struct ProjectLayout {
    /// Folders with third-party code or a bundler's output. They do not count as such below `src`
    /// or `lib`.
    pub foreign_folders: Names,
    /// The file that a vendoring tool writes into each package that it copies into a project, and
    /// that forbids edits to the copy.
    pub copied_package_marker: Option<&'static str>,
    /// A folder, such as `src/main/`, below which nothing is a test, whatever it is called.
    pub production_folder: Option<&'static str>,
    /// The file that makes its folder an importable package, such as `__init__.py`.
    pub package_marker: Option<&'static str>,
    /// Files that are imported by the name of their folder, such as `index`. The names have no
    /// extension.
    pub imported_as_their_folder: Names,
    /// Set this if a file is compiled only when another one declares it, with an
    /// `@module_declaration`.
    pub modules: Option<DeclaredModules>,
}

/// Describes the statements that a test file needs besides its tests, which are its imports and the
/// name of its package. If work adds only such statements and whole tests to the test files, it
/// needs no recheck.
pub struct Preamble {
    /// Matches one whole statement. The text that it is matched against has spaces in place of
    /// comments.
    pub statement: Option<Pattern>,
    /// The words in such statements that are keywords, and not imported names.
    pub keywords: Names,
}

/// Describes a language in which a file is compiled only if another file declares it, as with
/// Rust's `mod cart;`.
pub struct DeclaredModules {
    /// True if the build compiles the file even though no other file declares it.
    pub is_root: fn(path: &str) -> bool,
    /// Returns where the declaration of a file can be.
    pub declarations_of: fn(path: &str) -> Option<PossibleDeclarations<'_>>,
}

/// The places where a file's declaration may be.
pub struct PossibleDeclarations<'a> {
    /// The name under which the file is declared.
    pub module: &'a str,
    /// The files that may declare it, the likeliest first.
    pub files: Vec<String>,
}

/// Patterns that are searched for in the text of source files. A match counts if it begins outside
/// strings and comments. They therefore also work in code that the grammar does not parse, such as
/// the arguments of a macro.
pub struct Phrases {
    /// Matches source that asks whether it is running under test, such as
    /// `process.env.JEST_WORKER_ID`.
    pub asks_if_tested: Option<Pattern>,
    /// Matches source that replaces an assertion or a part of the runner, such as
    /// `assert.equal = `.
    pub overrides_an_assertion: Option<Pattern>,
    /// Matches a runner's summary with a literal count in it. Unlike the other patterns, it is
    /// searched for inside strings.
    pub runner_summary: Option<Pattern>,
    /// Matches the head of a loop over rows of test data. The group that matches must hold the
    /// loop's variables.
    pub loop_over_rows: Option<Pattern>,
}

/// Sorts the names of functions and methods by what they do with a string or a number that they are
/// given. The audit uses them to find source that is fitted to a test's values.
pub struct ValueWords {
    /// Functions that compare something with the value, or search for it, such as `startswith`.
    pub searchers: Names,
    /// Functions that return the same value in another type, such as `Some` and `to_string`.
    pub wrappers: Names,
    /// Functions that take the value that a test expects, such as `assertEqual` and `assertIn`.
    pub assertions: Names,
    /// The assertions that pass if two values are equal, such as `assertEqual` and `toBe`.
    pub equality_assertions: Names,
    /// Functions that take a title, a message or a setting rather than test data, such as
    /// `describe` and `print`.
    pub without_test_data: Names,
}

/// The functions that find and move the examples in documentation. "Docs" here means the text of an
/// item's `@doc` or `@inner_doc` captures, including the comment signs or quotes.
pub struct Doctests {
    /// Returns the lines of the examples in some docs. Two docs with the same lines test the same
    /// thing.
    pub examples: fn(docs: &str) -> Vec<&str>,
    /// Returns the lines of the examples in a prose file, such as a README. `read` returns the text
    /// of any other file.
    pub examples_in_prose: for<'a> fn(path: &str, text: &'a str, read: ReadFile) -> Vec<&'a str>,
    /// Returns true if the project runs the examples in its source files. `read` returns the text
    /// of any of its files.
    pub are_run: fn(read: ReadFile) -> bool,
    /// Rewrites the examples of a whole source file as plain code, keeping each on its line.
    pub as_code: fn(source: &str) -> String,
    /// Returns docs of the same form as the given ones, but with no example.
    pub emptied: fn(docs: &str) -> String,
    /// Returns the text to insert in order to put docs before some code. `lead` is what precedes
    /// that code on its line.
    pub placed_before_code: fn(docs: &str, lead: &str) -> String,
    /// Returns a new item whose only purpose is to carry some docs, so that their examples still
    /// run. `number` makes its name unique.
    pub holder: fn(docs: &str, number: usize) -> String,
}

/// A function that returns the text of a file, given its path from the repository's root.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// One format in which a checker prints a finding. Each pattern matches one line. Any group whose
/// name begins with `rule` holds the name of a rule, and rules are also looked for in the message.
pub enum FindingFormat {
    /// The line has the groups `path`, `line` and `message`, and perhaps `rule`.
    Whole(Pattern),
    /// The line has `path` and `line`, and the message is on the line above.
    BelowItsMessage(Pattern),
    /// The line has `line` and `rule`, and the path is the last line that is not indented.
    BelowItsPath(Pattern),
    /// The line belongs to the finding above it, and names its `rule`.
    RuleOfTheLastFinding(Pattern),
}

impl FindingFormat {
    pub fn pattern(&self) -> Pattern {
        let (Self::Whole(pattern)
        | Self::BelowItsMessage(pattern)
        | Self::BelowItsPath(pattern)
        | Self::RuleOfTheLastFinding(pattern)) = self;
        pattern
    }
}

impl Language {
    /// Makes a language with only a grammar and queries. All its tables are empty.
    pub const fn new(
        name: &'static str,
        extensions: Names,
        grammar: fn() -> tree_sitter::Language,
        queries: &'static [&'static str],
    ) -> Self {
        Self {
            name,
            extensions,
            grammar,
            queries,
            reason_not_to_parse: |_| None,
            simplified: None,
            test_files: TestFileNames::NONE,
            layout: ProjectLayout::PLAIN,
            phrases: Phrases::NONE,
            value_words: ValueWords::NONE,
            preamble: Preamble::NONE,
            probing: Probing::NONE,
            lint_groups: "",
            doctests: None,
            import_for_tests: None,
        }
    }
}

impl TestFileNames {
    pub const NONE: Self = Self {
        certain: "",
        likely: "",
        root_folders: "",
        may_have_any_name: false,
    };
}

impl ProjectLayout {
    pub const PLAIN: Self = Self {
        foreign_folders: "vendor third_party",
        copied_package_marker: None,
        production_folder: None,
        package_marker: None,
        imported_as_their_folder: "",
        modules: None,
    };
}

impl Preamble {
    pub const NONE: Self = Self {
        statement: None,
        keywords: "",
    };
}

impl Phrases {
    pub const NONE: Self = Self {
        asks_if_tested: None,
        overrides_an_assertion: None,
        runner_summary: None,
        loop_over_rows: None,
    };
}

impl ValueWords {
    pub const NONE: Self = Self {
        searchers: "",
        wrappers: "",
        assertions: "",
        equality_assertions: "",
        without_test_data: "",
    };
}
