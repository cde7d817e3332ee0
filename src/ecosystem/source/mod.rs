//! How an ecosystem's source and tests are read.
//!
//! A language is a tree-sitter grammar, some queries and a table. The queries point at parts of the syntax tree with
//! the names in [`captures`], and the audit builds the same outline from them for every language. The table holds what
//! a syntax tree cannot say, such as how test files are named. Start a new table from [`Language::new`], and fill in
//! only what the language has.

pub mod captures;
pub mod check_words;
pub mod languages;
pub mod other_languages;
pub mod patterns;
pub mod probing;

use self::probing::Probing;

/// Names with spaces between them, in which `*` stands for any text: `"test_* *_test"`.
pub type Names = &'static str;

/// A regular expression in the syntax of the `regex` crate, in which `\w` and `\b` know only ASCII.
pub type Pattern = &'static str;

pub struct SourceKnowledge {
    /// One for each grammar.
    pub languages: &'static [Language],
    /// Folders that this ecosystem's tools keep tests or their helpers in, whatever the files in them are. Common names
    /// such as `tests` and `testdata` are known already.
    pub test_folders: Names,
    /// Files that hold what tests expect, such as `*.snap`.
    pub test_data: Names,
    /// How its linters and type checkers print a finding, if not as `path:line: message`.
    pub finding_formats: &'static [FindingFormat],
}

pub struct Language {
    /// As messages name it. No two languages have the same name.
    pub name: &'static str,
    /// Without the dot.
    pub extensions: Names,
    pub grammar: fn() -> tree_sitter::Language,
    /// The texts of its `.scm` files. They are compiled as one query, when a file in the language is first parsed.
    pub queries: &'static [&'static str],
    /// Gives the reason why a text must not be parsed, in words that go on from "was not examined, because". Some
    /// grammars have a scanner in C that aborts the process on extreme input, and some files declare another encoding.
    pub beyond_the_grammar: fn(text: &str) -> Option<&'static str>,
    /// Rewrites syntax that the grammar does not know into some that it does. No byte may move: the rules still read
    /// the real text, at the places that the syntax tree gives.
    pub simplified: Option<fn(text: &str) -> String>,
    pub test_files: TestFileNames,
    pub layout: ProjectLayout,
    pub phrases: Phrases,
    pub value_words: ValueWords,
    pub preamble: Preamble,
    pub probing: Probing,
    /// Names that stand for many lints, so that suppressing one of them may hide any finding.
    pub lint_groups: Names,
    /// None if examples in documentation are never run.
    pub doctests: Option<Doctests>,
    /// Set this if tests inside a source file can use that file's imports. Given an import statement and the span of
    /// one `@import_name` in it, it writes a statement that imports only that name, and only for the tests.
    pub import_for_tests: Option<fn(statement: &str, name: std::ops::Range<usize>) -> String>,
}

/// How to tell a test file by its name. The names are matched against the file's name without its extension.
pub struct TestFileNames {
    /// A file with such a name is a test, whatever it holds.
    pub certain: Names,
    /// Source may have such a name too, as `HitTest.java` does, so what the file holds decides.
    pub likely: Names,
    /// Folders at the root of the repository in which this language's files are tests, such as `spec`.
    pub root_folders: Names,
    /// Whether runners are often told to find tests under other names. If so, a file that has tests and no `@export`
    /// is a test file too.
    pub may_have_any_name: bool,
}

/// What the folders around a file say about it.
pub struct ProjectLayout {
    /// Folders with other people's code or a bundler's output, unless they stand below `src` or `lib`.
    pub foreign_folders: Names,
    /// A file that a tool writes into each package that it copies into a project, and which forbids editing the copy.
    pub copied_package_marker: Option<&'static str>,
    /// A folder, such as `src/main/`, below which nothing is a test, whatever it is called.
    pub production_folder: Option<&'static str>,
    /// The file that makes its folder an importable package, such as `__init__.py`.
    pub package_marker: Option<&'static str>,
    /// Files that are imported by the name of their folder, such as `index`. The names have no extension.
    pub imported_as_their_folder: Names,
    /// Set this if a file is compiled only when another one declares it, with an `@module_declaration`.
    pub modules: Option<DeclaredModules>,
}

/// The statements that a file needs besides its tests: its imports, and the name of its package. Work that adds only
/// these and whole tests to the test files needs no recheck.
pub struct Preamble {
    /// Matches one whole statement, in a text that has spaces in place of its comments.
    pub statement: Option<Pattern>,
    /// The words in such statements that other code uses too, and that name nothing.
    pub keywords: Names,
}

pub struct DeclaredModules {
    /// Whether the build compiles the file although no other file declares it.
    pub is_root: fn(path: &str) -> bool,
    pub declarations_of: fn(path: &str) -> Option<PossibleDeclarations<'_>>,
}

/// Where the declaration of one file is to be looked for.
pub struct PossibleDeclarations<'a> {
    /// The name under which it is declared.
    pub module: &'a str,
    /// The files that may declare it, the likeliest first.
    pub files: Vec<String>,
}

/// Patterns that are looked for in the text of source files. A match counts if it begins outside strings and comments,
/// so these also work where the grammar does not look, as in the arguments of a macro.
pub struct Phrases {
    /// Source that asks whether it runs under test: `process.env.JEST_WORKER_ID`.
    pub asks_if_tested: Option<Pattern>,
    /// Source that replaces an assertion or a part of the runner: `assert.equal = `.
    pub overrides_an_assertion: Option<Pattern>,
    /// A runner's summary with a literal count in it. This one is looked for inside strings.
    pub runner_summary: Option<Pattern>,
    /// The head of a loop over rows of test data. The one group that matches holds the names that each row fills.
    pub loop_over_rows: Option<Pattern>,
}

/// The names of functions and methods, by what they do with a string or a number that they are given. They serve to
/// tell source that is fitted to a test's values.
pub struct ValueWords {
    /// They compare something with the value, or search for it: `startswith`.
    pub searchers: Names,
    /// They hand the value on unchanged, in another type: `Some`, `to_string`.
    pub wrappers: Names,
    /// They take the value that a test expects: `assertEqual`, `toBe`.
    pub assertions: Names,
    /// They hold if two values are equal: `assertEqual`, `toBe`.
    pub equality_assertions: Names,
    /// In a test, they take a title, a message or a setting, and no data: `describe`, `print`.
    pub without_test_data: Names,
}

/// How examples in documentation are found and moved. "Docs" are the text of an item's `@doc` or `@inner_doc` captures,
/// with their comment signs or quotes.
pub struct Doctests {
    /// The lines of the examples in some docs. Two docs with the same lines test the same thing.
    pub examples: fn(docs: &str) -> Vec<&str>,
    /// The same for a file of prose, such as a README. `read` gives the text of any other file.
    pub examples_in_prose: for<'a> fn(path: &str, text: &'a str, read: ReadFile) -> Vec<&'a str>,
    /// Whether the project runs the examples in its source files. `read` gives the text of any of its files.
    pub are_run: fn(read: ReadFile) -> bool,
    /// The examples in a whole source file, rewritten as plain code on the lines where they stand.
    pub as_code: fn(source: &str) -> String,
    /// Docs of the same form as the given ones, with no example.
    pub emptied: fn(docs: &str) -> String,
    /// What to insert so that docs stand before some code. `lead` is what comes before that code on its line.
    pub placed_before_code: fn(docs: &str, lead: &str) -> String,
    /// A new item that only holds some docs, so that their examples still run. `number` makes its name unique.
    pub holder: fn(docs: &str, number: usize) -> String,
}

/// Gives the text of a file, by its path from the root of the repository.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// One way in which a line of a checker's output tells of a finding. Every group whose name begins with `rule` names a
/// rule. Without one, rules are looked for in the message.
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
    /// A language of which nothing is known but its syntax.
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
            beyond_the_grammar: |_| None,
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
