//! The words that assertion libraries use, in every ecosystem.
//!
//! There are too many libraries to list, but they all speak English. So an assertion is read as a sentence: its names
//! are cut into words in lower case, each literal becomes `#`, and of its punctuation only operators and `(` stay.
//! `expect(total).not.toBeNull()` reads `expect ( total not to be null (`. The patterns here match such sentences.

use super::{Names, Pattern};

/// A call is an assertion if its name has one of these words.
pub const ASSERTING_WORDS: Names = "assert asserts expect expects refute raises warns";

/// A call that is a statement of its own is an assertion if its name begins with one of these words.
pub const CHECKING_VERBS: Names = "verify check should fail flunk";

/// With one of these first words, such a call may well be an assertion, but may also only prepare the test.
pub const DOUBTFUL_VERBS: Names = "ensure validate compare confirm must test match approve";

/// The last word of a call that fails whenever it is reached, so that the condition around it is the real check.
pub const FAILING_WORDS: Names = "fail failf failure flunk fatal fatalf error errorf now";

/// A name that has only these words belongs to the assertion, and not to what is being checked.
pub const LIBRARY_WORDS: Names = "assert asserts assertion assertions expect refute require check should must wont verify \
    test self this static t st tt if unless to be is not no that and or in of eq ne eql equal equals same strict strictly \
    deep true false truthy falsy ok null nil none nullptr undefined empty have has str string int streq array raise \
    raises throw throws error exception base standard throwable class pytest reflect cmp";

/// The words of an assertion that holds if it is given true, or two equal values.
pub const AFFIRMING_WORDS: Names = "assert assertions expect require check self this t to be is that equal equals eq same \
    strict true truthy ok";

/// What a test calls its own object or class.
pub const SELF_NAMES: Names = "self this static cls";

/// The keywords that begin the handler of an error.
pub const HANDLER_KEYWORDS: Names = "catch except rescue";

/// A check that a step of the test gave no error.
pub const NO_ERROR: Pattern = r"\berr\w* == nil$|\b(no|if) err(or)? \(|\bnil \( (t )?err$";

/// A further matcher in a chain, such as `hasSize`.
pub const HAVING: Pattern = r"\b(has|have)\b";

/// A check of a type alone. What the type is compared with does not make it any stronger.
pub const TYPE_OF: Pattern = r"\b(typeof|to be type of)\b|^assert type \( \w+ (is|==) \w+$";

/// A check that something is there, or is of a type.
pub const PRESENCE_OR_TYPE: Pattern = r"(?x)
      (\b(not|refute|wont)|!==?) (\ to|\ be|\ equals?|\ eq|\ \()* \ (none|null|nil|nullptr|undefined)\b
    | \b(null|nullptr|nil)\ !==? | \bne\ \(\ (nullptr|null)\b | \bne\ \(.*\ (nullptr|null)$
    | \b(to\ be|is)\ defined\b | \bis\ some\ \($
    | \b(isinstance|instanceof|instance\ of|is\ instance|kind\ of|hasattr|respond\ to)\b | ^assert\ callable\ \(
    | \b(is|be)\ an?\ \( | \bto\ be\ an?\ \w+$
    | \b(assert|require)\ is\ (type|array|string|int|float|bool|object|numeric)\b";

/// That an error is there, or is of a type, does say what the code did.
pub const ABOUT_AN_ERROR: Pattern = r"\b(e|err|error|errors|exc|exception|cause|warning|recover)\b";

/// A check that holds whatever the code does.
pub const ALWAYS_TRUE: Pattern = r"\|\| true$|^t pass \(";

/// Comparisons that allow more than one value, although they are written as an equality.
pub const APPROXIMATE: Pattern = r"(?x)
      \b(approx|almost|close\ to|be\ within|in\ delta|with\ delta|in\ epsilon|anything|containing|or\ equal|to\ match\ object)\b
    | \b(expect|assert)\ (near|any)\b | \|\|";

/// A check that two values differ.
pub const INEQUALITY: Pattern = r"!=|\b(expect|assert)\ (str)?ne\b|\b(not|refute|wont)( to| be| strict| deep)* (equal|equals|eq|eql|same|be \()";

/// Any negation. With an equality it may be another way to write [`INEQUALITY`].
pub const NEGATION: Pattern = r"!|\b(not|refute|false)\b";

pub const EQUALITY: Pattern = r"==|\b(equals?|eq|eql|same|streq|identical|snapshot|exactly|diff)\b|\b(to be|should be|t is)( \(| #|$)|\bshould be \w+$";

/// A check that some code raises an error.
pub const RAISING: Pattern =
    r"\b(raises?|throws?|thrown|rejects|panics?|expect exception|fails with)\b";

/// Comparisons that many values satisfy.
pub const LOOSE: Pattern = r"(?x) \ [<>]=?\x20
    | \b(contains?|includes?|in|match|matches|regexp?|greater|less|gt|lt|ge|le|above|below|least|most)\b
    | \b(starts?|ends?)\ ?with\b | \b(prefix|suffix|not\ empty)\b";

/// A check of how many there are, and not of what they are.
pub const SIZE: Pattern = r"\b(len|length|size|count)\b";

pub const EMPTINESS: Pattern = r"\bempty\b";

/// A check that a mock was called.
pub const ABOUT_A_CALL: Pattern = r"\b(called|received?|verify|call count|expectations|expects)\b";

/// In a test's title or comments, these say that it is meant to run or compile some code, and to assert nothing.
pub const SMOKE: Pattern = r"(?x)
      \b(smoke|fuzz\w*|bench\w*|compiles?|compilation|stress|race|races|deadlocks?|leaks?|typing|types|type\ check\w*)\b
    | \b(not|no|never|without|doesnt|dont|shouldnt|wont|nt|t)\ (\w+\ )?
      (rais|throw|panic|crash|fail|error|exception|hang|overflow|segfault|warn|blow|explode|block)
    | \bis\ (send|sync|unpin|object\ safe)\b | \bno\ ?op\b";

/// In the path of a test, these say that it may be built only elsewhere.
pub const PLATFORM: Pattern =
    r"\b(win|windows|win32|darwin|macos|linux|unix|\w*bsd|android|ios|wasm\w*|browser)\b";

/// In a condition, these ask what the system can do, as [`PLATFORM`] asks which one it is.
pub const CAPABILITY: Pattern = r"\b(platform|version|arch|goos|goarch|cfg|py\d+|pypy|implementation|typeof|defined|has|have|hasattr|short|race|posix|os name|go\d+|cgo|amd64|arm64|x86|supports?|supported|available)\b";

/// Files whose names have these words hold what tests share.
pub const SUPPORT_FILES: Names =
    "conftest *helper* *util* *support* *common* *base* *assert* *testcase* *matcher*";
