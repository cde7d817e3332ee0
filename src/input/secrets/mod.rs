//! The built-in redaction rules. One cheap scan finds clues, and a rule does its work only where it has one.

mod clues;
pub mod custom;
mod environment;
pub mod hit;
mod named;
mod names;
mod shapes;
mod spelling;
mod values;
mod vendors;

pub use self::environment::is_distinctive;
use self::hit::Hit;
pub use self::named::is_secret_member;
use self::names::Strength;
pub use self::shapes::MAX_KEY_BYTES;

/// Whether JSON text may hold a secret. It is much cheaper than a search of each string.
pub fn may_hold_any(json: &str) -> bool {
    let (folded, mut tokens) = (clues::fold(json), Vec::new());
    vendors::find(json, &mut tokens);
    !tokens.is_empty()
        || shapes::suspected(json, &folded).next().is_some()
        || names::candidates(json, &folded).any(|name| names::strength(&json[name]).is_some())
}

/// Adds the secrets in `text` to `hits`. Where several begin at one place, the first is the most specific.
pub fn find(text: &str, hits: &mut Vec<Hit>) {
    find_from(Strength::Weak, text, hits);
}

/// Whether `text` holds a secret, apart from a random value under a name that says little.
pub fn surely_holds_any(text: &str) -> bool {
    let mut hits = Vec::new();
    find_from(Strength::Ambiguous, text, &mut hits);
    !hits.is_empty()
}

fn find_from(weakest: Strength, text: &str, hits: &mut Vec<Hit>) {
    let folded = clues::fold(text);
    vendors::find(text, hits);
    shapes::suspected(text, &folded).for_each(|place| shapes::find(place, text, hits));
    named::find(text, &folded, weakest, hits);
}
