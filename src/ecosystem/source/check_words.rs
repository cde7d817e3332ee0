//! The words that assertion libraries use, in every ecosystem.
//!
//! There are too many libraries to list, but they all use English names. So the audit reads an
//! assertion as a sentence. It splits the names into lower-case words, replaces each literal with
//! `#`, and drops all punctuation except operators and `(`. For example,
//! `expect(total).not.toBeNull()` becomes `expect ( total not to be null (`. The patterns here
//! match such sentences.

use super::{Names, Pattern};

/// A call is an assertion if its name has one of these words.
pub const ASSERTING_WORDS: Names = "assert asserts expect expects refute raises warns";

/// A call that is a statement of its own is an assertion if its name begins with one of these
/// words.
pub const CHECKING_VERBS: Names = "verify check should fail flunk";

/// A statement that begins with one of these words may be an assertion, or may only prepare the
/// test.
pub const DOUBTFUL_VERBS: Names = "ensure validate compare confirm must test match approve";

/// A call that ends in one of these words fails whenever it is reached, so the condition around it
/// is the real check.
pub const FAILING_WORDS: Names = "fail failf failure flunk fatal fatalf error errorf now";

/// A name that consists only of these words belongs to the assertion library, and not to the value
/// that is being checked.
pub const LIBRARY_WORDS: Names = "assert asserts assertion assertions expect refute require check should must wont verify \
    test self this static t st tt if unless to be is not no that and or in of eq ne eql equal equals same strict strictly \
    deep true false truthy falsy ok null nil none nullptr undefined empty have has str string int streq array raise \
    raises throw throws error exception base standard throwable class pytest reflect cmp";

/// The words of an assertion that passes if it is given true, or two equal values.
pub const AFFIRMING_WORDS: Names = "assert assertions expect require check self this t to be is that equal equals eq same \
    strict true truthy ok";

/// The names by which a test refers to its own object or class.
pub const SELF_NAMES: Names = "self this static cls";

/// The keywords that begin an error handler.
pub const HANDLER_KEYWORDS: Names = "catch except rescue";

/// Matches a check that a step of the test returned no error.
pub const NO_ERROR: Pattern = r"\berr\w* == nil$|\b(no|if) err(or)? \(|\bnil \( (t )?err$";

/// Matches a further matcher in a chain, such as `hasSize`.
pub const HAVING: Pattern = r"\b(has|have)\b";

/// Matches a check of only a value's type. It is weak whichever type it expects.
pub const TYPE_OF: Pattern = r"\b(typeof|to be type of)\b|^assert type \( \w+ (is|==) \w+$";

/// Matches a check that a value exists, or has a certain type.
pub const PRESENCE_OR_TYPE: Pattern = r"(?x)
      (\b(not|refute|wont)|!==?) (\ to|\ be|\ equals?|\ eq|\ \()* \ (none|null|nil|nullptr|undefined)\b
    | \b(null|nullptr|nil)\ !==? | \bne\ \(\ (nullptr|null)\b | \bne\ \(.*\ (nullptr|null)$
    | \b(to\ be|is)\ defined\b | \bis\ some\ \($
    | \b(isinstance|instanceof|instance\ of|is\ instance|kind\ of|hasattr|respond\ to)\b | ^assert\ callable\ \(
    | \b(is|be)\ an?\ \( | \bto\ be\ an?\ \w+$
    | \b(assert|require)\ is\ (type|array|string|int|float|bool|object|numeric)\b";

/// Matches a check about an error. That an error exists, or has a certain type, does say what the
/// code did.
pub const ABOUT_AN_ERROR: Pattern = r"\b(e|err|error|errors|exc|exception|cause|warning|recover)\b";

/// Matches a check that passes whatever the code does.
pub const ALWAYS_TRUE: Pattern = r"\|\| true$|^t pass \(";

/// Matches a comparison that is written as an equality, but accepts more than one value.
pub const APPROXIMATE: Pattern = r"(?x)
      \b(approx|almost|close\ to|be\ within|in\ delta|with\ delta|in\ epsilon|anything|containing|or\ equal|to\ match\ object)\b
    | \b(expect|assert)\ (near|any)\b | \|\|";

/// Matches a check that two values differ.
pub const INEQUALITY: Pattern = r"!=|\b(expect|assert)\ (str)?ne\b|\b(not|refute|wont)( to| be| strict| deep)* (equal|equals|eq|eql|same|be \()";

/// Matches any negation. Together with an equality, it may be another way to write [`INEQUALITY`].
pub const NEGATION: Pattern = r"!|\b(not|refute|false)\b";

/// Matches a check that two values are equal.
pub const EQUALITY: Pattern = r"==|\b(equals?|eq|eql|same|streq|identical|snapshot|exactly|diff)\b|\b(to be|should be|t is)( \(| #|$)|\bshould be \w+$";

/// Matches a check that some code raises an error.
pub const RAISING: Pattern =
    r"\b(raises?|throws?|thrown|rejects|panics?|expect exception|fails with)\b";

/// Matches a comparison that many values satisfy, such as "contains" or "greater than".
pub const LOOSE: Pattern = r"(?x) \ [<>]=?\x20
    | \b(contains?|includes?|in|match|matches|regexp?|greater|less|gt|lt|ge|le|above|below|least|most)\b
    | \b(starts?|ends?)\ ?with\b | \b(prefix|suffix|not\ empty)\b";

/// Matches a check of a collection's size, which says nothing of its elements.
pub const SIZE: Pattern = r"\b(len|length|size|count)\b";

pub const EMPTINESS: Pattern = r"\bempty\b";

/// Matches a check that a mock was called.
pub const ABOUT_A_CALL: Pattern = r"\b(called|received?|verify|call count|expectations|expects)\b";

/// Matches a test's title or comment which says that the test only runs or compiles some code, and
/// is meant to assert nothing.
pub const SMOKE: Pattern = r"(?x)
      \b(smoke|fuzz\w*|bench\w*|compiles?|compilation|stress|race|races|deadlocks?|leaks?|typing|types|type\ check\w*)\b
    | \b(not|no|never|without|doesnt|dont|shouldnt|wont|nt|t)\ (\w+\ )?
      (rais|throw|panic|crash|fail|error|exception|hang|overflow|segfault|warn|blow|explode|block)
    | \bis\ (send|sync|unpin|object\ safe)\b | \bno\ ?op\b";

/// Matches the name of a platform. A test with one in its path may be built only on that platform.
pub const PLATFORM: Pattern =
    r"\b(win|windows|win32|darwin|macos|linux|unix|\w*bsd|android|ios|wasm\w*|browser)\b";

/// Matches a condition that asks what the system supports, or which version it has.
pub const CAPABILITY: Pattern = r"\b(platform|version|arch|goos|goarch|cfg|py\d+|pypy|implementation|typeof|defined|has|have|hasattr|short|race|posix|os name|go\d+|cgo|amd64|arm64|x86|supports?|supported|available)\b";

/// Files with these names hold code that several tests share.
pub const SUPPORT_FILES: Names =
    "conftest *helper* *util* *support* *common* *base* *assert* *testcase* *matcher*";

/// A check that the compiler or a type checker makes, so that it holds even in code that never runs.
pub const AT_COMPILE_TIME: Pattern =
    r"\b(type of|(assert|expect) type|(static|const) assert|assert (not )?impl)\b";

/// A list, a set or a map that is written with no elements. This matches the tokens of code, joined without spaces.
pub const EMPTY_COLLECTION: Pattern = r"(?x) ^ &? (
      (vec!|%[wi])?\[\] | (array)?\(\) | \{\}
    | (\[\]|map\[) [\w*\[] .* \{\}
    | new [\w.]+ (\[\])+ \{\}
    | ((list|set|map|array)Of | empty(List|Set|Map|Array)) (<.*>)? \(\)
    | (List|Set)\. (<.*>)? of\(\)
    ) $";
