//! Lists the capture names with which a language's queries label source. The variant `TestCode` is
//! written `@test_code` in a query, and so on.
//!
//! A capture whose name begins with `_` is private to the query, for use in predicates such as
//! `#match?`. If a pattern gives one name to several nodes, the capture reaches from the first of
//! them to the last. Several patterns may match one node, so a function can be a `@function` by one
//! pattern and a `@test` by another.
//!
//! A pattern may also set these properties, as in `(#set! file-has "pytest")`:
//!
//! | property | meaning |
//! |---|---|
//! | `file-has`, `file-lacks` | The pattern applies only to files whose text matches, or does not match, this regular expression. |
//! | `continues-to-block` | The item goes on to the end of the next `{ }`, which is its body. This is for macros, whose block the grammar does not see as theirs. |
//! | `name-prefix` | The `@name` begins with this text, which is not part of the test's name. |
//! | `covers` | What a `@suppression` covers: `file`, `rest-of-file`, `statement` (the default), `next-node` or `item`. |
//! | `rules` | A regular expression whose first group, in the text of a `@suppression`, lists the rules that it hides. Without a match it hides every rule. |

use strum::EnumString;

#[derive(Clone, Copy, Debug, EnumString, Eq, Ord, PartialEq, PartialOrd)]
#[strum(serialize_all = "snake_case")]
pub enum CaptureKind {
    // These capture the leaves of the syntax tree. Every language needs them.
    Comment,
    /// A whole string, character or regular expression, with its quotes.
    String,
    Number,

    // These capture items, which make up a file's outline. Every language needs the first three.
    /// A function or a method, with its `@name`, `@parameters` and `@body`.
    Function,
    /// One test. Its `@name` is what the runner calls it, and may be a string.
    Test,
    /// A class, module or `describe` block that can hold tests, with its `@name` and `@body`.
    Group,
    /// Any other declaration that may have docs with examples, or may exist only for tests.
    Item,
    /// An item that certainly exists only for tests. If it is in a source file, the recheck
    /// restores the start's version of it.
    TestCode,
    /// An import statement at the level of the items.
    Import,
    /// An item that makes another file part of the build, such as `mod cart;`.
    ModuleDeclaration,
    /// The definition of a macro. If it is test code, so is each `@macro_call` with its name.
    Macro,
    MacroCall,

    // These capture the parts of an item, in the same pattern as the item itself.
    Name,
    /// The name of the test's suite, if the test itself states it, as `TEST(Cart, Adds)` does.
    Suite,
    Parameters,
    Body,

    // These are used by probes.
    /// The name of the type that a method belongs to. It is needed only if the item around the
    /// method does not have that name.
    Owner,
    /// A type or a cast inside a function that only a type checker reads. Changing it does not
    /// change the function.
    Annotation,

    // These capture the attributes and docs around an item.
    /// An attribute or a decorator that the grammar puts before the item, and not inside it.
    Attribute,
    /// An attribute at the start of a file or a body, which applies to that whole file or body.
    InnerAttribute,
    /// A comment that documents the item after it.
    Doc,
    /// A comment or a string at the start of a file or a body, which documents that file or body.
    InnerDoc,
    /// An attribute or an annotation that makes its item a test, such as `@Test`.
    MarksTest,
    /// An attribute that makes its item exist only for tests. As an inner attribute, it applies to
    /// its file or body.
    MarksTestCode,
    /// An attribute which shows that its item is production code, although another pattern captured
    /// it as test code.
    MarksSource,
    /// An attribute that leaves its item out of some builds, for a reason other than testing.
    BuildCondition,
    /// A string that names the file of a `@module_declaration`.
    ModulePath,

    // These show how files use each other.
    /// A name that an `@import` brings into scope.
    ImportName,
    /// A reference to another file of the project. It is a string with that file's path, or several
    /// words that include its name.
    ImportedModule,
    /// Something that the file offers to other files. If a file's name only suggests a test, an
    /// export shows that it is source.
    Export,
    /// The entry point of a program. If a file's name suggests a test, an entry point confirms
    /// that.
    Main,

    // These capture what stands inside tests.
    Assertion,
    /// A mark that keeps a test from running or from failing. It applies to the innermost test or
    /// group around it, or else to the whole file. Messages quote it, so capture only the mark and
    /// not its arguments.
    Skip,
    /// A `@skip` that has a condition of its own, so that the test still runs on some machines.
    ConditionalSkip,
    /// A mark that silences every other test, such as `it.only`.
    Focus,
    /// Code that runs only sometimes, such as an `if`, a `switch` or a `catch`. A skip inside it is
    /// conditional.
    Branch,

    // These show what tests check. Calls with names such as `assert_…` and `expect…` are recognised
    // without a pattern.
    /// Any other form of assertion, such as an attribute that expects a panic.
    Check,
    /// Code that can fail a test but is seldom its purpose, such as unwrapping a result. A test
    /// that has it is not reported as hollow, and removing it does not weaken a test that has other
    /// checks.
    ImplicitCheck,
    /// Code that looks like an assertion, but only sets up the test.
    NotACheck,
    /// Code whose failures are caught and dropped.
    Swallowed,
    /// Code that never runs, as after a `return`.
    Unreachable,
    /// A function or a closure that is given a local name, and so can run only if the code around
    /// it uses that name. Capture both its name and its body.
    LocalFunction,
    /// The cases of a table-driven test. Capture the list itself, or the name of the variable or
    /// function that provides it.
    Cases,
    /// A loop over the `@cases` of the same pattern. They count as cases only if the loop checks
    /// something.
    CaseLoop,
    /// A single case that is not in a list, such as one in an attribute.
    CaseRow,
    /// The name of a function that a test replaces with a mock. It may be a string with a dotted
    /// path.
    MockedName,
    /// The object, class or module whose function is the next `@mocked_name`.
    MockedOwner,
    /// The name of a function that another pattern captured as a test, but that the runner does not
    /// run.
    NotATest,
    /// A test's name, or anything in its body, which shows that the test is meant to assert
    /// nothing.
    SmokeTest,
    /// The name of a test that runs only if other code calls or lists it.
    CalledByHand,

    // These capture unfinished work.
    /// Code that can only be a placeholder, such as `todo!()`.
    Placeholder,
    /// Code that raises or creates any error. It counts as a placeholder if its message says "not
    /// implemented" or the like.
    Failure,
    /// Code that raises the language's own "not implemented" error. It counts as a placeholder
    /// unless it gives a reason or is inside a branch.
    Refusal,
    /// A class or a method that subclasses are meant to implement. A placeholder in it is not
    /// unfinished work.
    Abstract,
    /// The name of a class that another class extends, which makes it `@abstract`.
    Superclass,

    // This captures code that silences a checker.
    /// A comment, an attribute or a cast that hides findings of a linter or a type checker. If
    /// several patterns match it, the first one is used.
    Suppression,

    // These capture source that cheats its tests.
    /// An equality method that returns true for any value.
    BlindEquality,
    /// The name of a type that holds no data, so that it is correct for all its values to be equal.
    EmptyType,
    /// The name under which a file has imported an assertion library.
    AssertionLibrary,
    /// A mark that compiles a statement only under test, where that statement affects a function's
    /// result.
    OnlyUnderTest,
    /// A call that skips whichever test is running.
    SkipsItsCaller,
    /// A call that exits with success as soon as the file is imported.
    ExitOnImport,
    /// A call that exits with success before any test runs, even if nothing imports the file.
    ExitAtStartup,

    /// A comment or a string whose end the grammar and the language's own compiler disagree on, so
    /// that it may hide code.
    Misread,
    /// A syntax error that the grammar reports for correct code, and that cannot hide a test or a
    /// mark. It is ignored only in a file whose brackets all match.
    HarmlessError,
}
