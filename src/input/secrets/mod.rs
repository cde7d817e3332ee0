//! The built-in rules that find secrets. There are three kinds:
//!
//! - `vendors` knows tokens by their prefix, such as `sk_live_…`.
//! - `shapes` knows secrets by a regular expression, such as the password in a URL.
//! - `named` knows a value by the name before it, as in `DB_PASSWORD=…`.
//!
//! Logs can be huge, so one cheap scan first looks for clues, and a rule runs only if its clue was
//! found.

mod clues;
pub mod custom;
mod environment;
mod key_body;
mod link;
mod named;
mod names;
mod shapes;
pub mod span;
mod spelling;
mod values;
mod vendors;

use std::ops::Range;
use std::sync::LazyLock;

use self::clues::Clues;
pub use self::environment::is_distinctive;
pub use self::named::is_secret_member;
use self::names::Strength;
pub use self::shapes::MAX_KEY_BYTES;
use self::shapes::SuspectedShapes;
use self::span::SecretSpan;
use self::vendors::Prefix;

/// The rule that a clue belongs to.
#[derive(Clone, Copy)]
enum ClueKind {
    Vendor(Prefix),
    Shape(usize),
    Name,
}

static CLUES: LazyLock<Clues<ClueKind>> = LazyLock::new(|| {
    let vendors = vendors::prefixes().map(|prefix| (prefix.text, ClueKind::Vendor(prefix)));
    let shapes = shapes::clues().map(|(clue, index)| (clue, ClueKind::Shape(index)));
    Clues::new(
        vendors
            .chain(shapes)
            .chain(names::CLUES.iter().map(|&clue| (clue, ClueKind::Name))),
    )
});

/// The result of scanning a text for clues.
#[derive(Default)]
struct Scan {
    tokens: Vec<SecretSpan>,
    shapes: SuspectedShapes,
    /// The ranges of the names that may be followed by a secret.
    names: Vec<Range<usize>>,
}

impl Scan {
    fn of(text: &str) -> Self {
        let mut scan = Self {
            shapes: SuspectedShapes::without_clues(text),
            ..Self::default()
        };
        CLUES.find(text, |clue, kind| match kind {
            // A clue inside a token that was already found is skipped, which keeps the search
            // linear.
            ClueKind::Vendor(_)
                if scan
                    .tokens
                    .last()
                    .is_some_and(|last| clue.start < last.secret.end) => {}
            ClueKind::Vendor(prefix) => scan.tokens.extend(prefix.token_at(clue.start, text)),
            ClueKind::Shape(index) => scan.shapes.add(index),
            ClueKind::Name => scan.names.extend(names::with_clue(text, clue)),
        });
        scan
    }
}

/// True if JSON text may hold a secret. This is much cheaper than searching each of its strings.
pub fn may_hold_any(json: &str) -> bool {
    let scan = Scan::of(json);
    // A name at the end of a JSON value, as in `"verdict":"pass",`, has no value of its own.
    let ends_a_value =
        |name: &Range<usize>| matches!(json.as_bytes()[name.end..], [b'"', b',' | b'}' | b']', ..]);
    !scan.tokens.is_empty()
        || scan.shapes.indexes().next().is_some()
        || scan
            .names
            .into_iter()
            .any(|name| !ends_a_value(&name) && names::strength(&json[name]).is_some())
}

/// Adds the secrets in `text` to `hits`. If several begin at the same offset, the most specific one
/// comes first.
pub fn find(text: &str, hits: &mut Vec<SecretSpan>) {
    find_from(Strength::Weak, text, hits);
}

/// True if `text` holds a secret. A random value under a weak name, such as `key` or `session`,
/// does not count.
pub fn surely_holds_any(text: &str) -> bool {
    let mut hits = Vec::new();
    find_from(Strength::Ambiguous, text, &mut hits);
    !hits.is_empty()
}

fn find_from(weakest: Strength, text: &str, hits: &mut Vec<SecretSpan>) {
    let scan = Scan::of(text);
    hits.extend(scan.tokens);
    scan.shapes
        .indexes()
        .for_each(|index| shapes::find(index, text, hits));
    named::find(text, scan.names, weakest, hits);
}
