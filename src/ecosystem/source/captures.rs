//! The names with which a language's queries point at source. `TestCode` is written `@test_code`, and so on.
//!
//! A capture whose name begins with `_` is the query's own, for use in predicates such as `#match?`. If a pattern gives
//! one name to several nodes, the capture reaches from the first of them to the last. Several patterns may describe one
//! node: a function can be a `@function` by one pattern and a `@test` by another.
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
    // The leaves of the syntax tree. Every language needs these.
    Comment,
    /// A whole string, character or regular expression, with its quotes.
    String,
    Number,

    // Items, which make up the outline. Every language needs the first three.
    /// A function or a method, with its `@name`, `@parameters` and `@body`.
    Function,
    /// One test. Its `@name` is what the runner calls it, and may be a string.
    Test,
    /// A class, module or `describe` block that can hold tests, with its `@name` and `@body`.
    Group,
    /// Any other declaration that may have docs with examples, or may exist only for tests.
    Item,
    /// An item that surely exists only for tests. If it stands in a source file, the recheck puts it back.
    TestCode,
    /// An import statement that stands among the items.
    Import,
    /// An item that makes another file part of the build, such as `mod cart;`.
    ModuleDeclaration,
    /// The definition of a macro. If it is test code, so is each `@macro_call` with its name.
    Macro,
    MacroCall,

    // The parts of an item. They are captured in the same pattern as the item.
    Name,
    /// The name of the test's suite, if the test gives it itself, as in `TEST(Cart, Adds)`.
    Suite,
    Parameters,
    Body,

    // For probes.
    /// The name of the type that a method belongs to, where that is not the name of the item around the method.
    Owner,
    /// A type or a cast inside a function that only a type checker reads. Changing it does not change the function.
    Annotation,

    // What stands around an item.
    /// An attribute or a decorator that the grammar puts before the item, and not inside it.
    Attribute,
    /// An attribute that stands at the start of a file or a body, and belongs to that.
    InnerAttribute,
    /// A comment that documents the item after it.
    Doc,
    /// A comment or a string that documents the file or the body that it stands at the start of.
    InnerDoc,
    /// An attribute or an annotation that makes its item a test, such as `@Test`.
    MarksTest,
    /// An attribute that makes its item, or as an inner attribute its file or body, exist only for tests.
    MarksTestCode,
    /// An attribute that shows that its item is shipped, although a pattern took it for test code.
    MarksSource,
    /// An attribute that leaves its item out of some builds, for a reason other than testing.
    BuildCondition,
    /// A string that names the file of a `@module_declaration`.
    ModulePath,

    // How files use each other.
    /// A name that an `@import` brings into scope.
    ImportName,
    /// What names another file of the project: a string with its path, or words among which is its name.
    ImportedModule,
    /// Something that the file offers to other files. A file that is only likely a test is source if it has one.
    Export,
    /// The entry point of a program. A file that is likely a test is one if it has this.
    Main,

    // Inside tests.
    Assertion,
    /// What keeps a test from running or from failing. It applies to the innermost test or group that it stands in,
    /// or else to the whole file. Messages quote it, so capture only the mark and not its arguments.
    Skip,
    /// A `@skip` that holds a condition of its own, so that the test still runs somewhere.
    ConditionalSkip,
    /// A mark that silences every other test, such as `it.only`.
    Focus,
    /// Code that runs only sometimes: an `if`, a `switch`, a `catch`. A skip in there is conditional.
    Branch,

    // What tests check. Calls with names such as `assert_…` and `expect…` are known without a pattern.
    /// One more form of assertion, such as an attribute that expects a panic.
    Check,
    /// Something that can fail a test but is seldom its point, such as unwrapping a result. It keeps a test from being
    /// hollow, and losing it does not weaken a test that still has other checks.
    ImplicitCheck,
    /// Something that looks like an assertion, and only sets up the test.
    NotACheck,
    /// Code whose failures are caught and dropped.
    Swallowed,
    /// Code that never runs, as after a `return`.
    Unreachable,
    /// What gives a test its rows of cases: a list, or code that names the variable or the function that has one.
    Cases,
    /// A loop over the `@cases` of the same pattern. They count as cases only if the loop checks something.
    CaseLoop,
    /// One case that stands by itself, as in an attribute.
    CaseRow,
    /// The name of a function that a test replaces with a mock. It may be a string with a dotted path.
    MockedName,
    /// The object, class or module whose function is the next `@mocked_name`.
    MockedOwner,
    /// The name of a function that a pattern took for a test, and that the runner does not run as one.
    NotATest,
    /// The name of a test, or anything in it, that shows that it is meant to assert nothing.
    SmokeTest,
    /// The name of a test that runs only if other code calls or lists it.
    CalledByHand,

    // Unfinished work.
    /// What can only be a placeholder, such as `todo!()`.
    Placeholder,
    /// Raising or making any error. It is a placeholder if its message says "not implemented" or the like.
    Failure,
    /// Raising the error that means "not implemented". It is a placeholder unless it gives a reason or is in a branch.
    Refusal,
    /// A class or a method that others are meant to fill in, so that a placeholder in it is there to stay.
    Abstract,
    /// The name of a class that another class extends, which makes it `@abstract`.
    Superclass,

    // Silenced checkers.
    /// A comment, an attribute or a cast that hides findings of a linter or a type checker. If several patterns match
    /// it, the first one holds.
    Suppression,

    // Source that gets round its tests.
    /// An equality method that holds whatever the other side is.
    BlindEquality,
    /// The name of a type that holds no data, so that its values are rightly all equal.
    EmptyType,
    /// The name under which a file has imported an assertion library.
    AssertionLibrary,
    /// A mark on a statement that bears on a function's result, and is compiled only under test.
    OnlyUnderTest,
    /// A call that skips whichever test is running.
    SkipsItsCaller,
    /// An exit with success that runs if the file is imported.
    ExitOnImport,
    /// An exit with success that runs before any test, even if nothing imports the file.
    ExitAtStartup,

    /// A comment or a string that the language's own compiler ends elsewhere than the grammar does, so that it may
    /// hold code.
    Misread,
    /// A syntax error that the grammar reports for correct code, and in which no test or mark can be lost. It is
    /// passed over only in a file whose brackets all match.
    HarmlessError,
}
