//! Enums that the ledger stores as words. A later release may add words, so each keeps those that it does not know.
//!
//! Such an enum derives strum's `Display`, `EnumIter`, `IntoStaticStr` and `VariantNames`, ends with the variant
//! `#[strum(transparent)] Other(OtherWord)`, and is then given to [`stored_word!`].

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

const MAX_WORD_BYTES: usize = 64;
const MAX_OTHER_WORDS: usize = 10_000;

/// A stored word that this release does not know. It is checked to be short and plain, so it is
/// safe to print.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OtherWord(&'static str);

impl OtherWord {
    /// Checks and interns `word`. Each distinct word stays in memory until the process ends, which
    /// lets the enums be `Copy`.
    pub fn new(word: &str) -> Result<Self, String> {
        static INTERNED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let is_plain = word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.:/ ".contains(c));
        if !is_plain || !(1..=MAX_WORD_BYTES).contains(&word.len()) {
            return Err(format!(
                "{:?} is not a short, plain word",
                super::text::clip(word, MAX_WORD_BYTES)
            ));
        }
        let mut interned = INTERNED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = interned.get(word) {
            return Ok(Self(known));
        }
        if interned.len() == MAX_OTHER_WORDS {
            return Err(format!(
                "there are more than {MAX_OTHER_WORDS} words that this loopdb does not know"
            ));
        }
        let kept = &*String::leak(word.to_owned());
        interned.insert(kept);
        Ok(Self(kept))
    }
}

impl From<OtherWord> for &'static str {
    fn from(word: OtherWord) -> Self {
        word.0
    }
}

impl From<&OtherWord> for &'static str {
    fn from(word: &OtherWord) -> Self {
        word.0
    }
}

impl std::fmt::Display for OtherWord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.0)
    }
}

/// Gives an enum two parsers. `parse` is for what a user types, and refuses unknown words.
/// `from_stored` is for what any release wrote, and keeps them. Serde uses `from_stored`.
macro_rules! stored_word {
    ($name:ident) => {
        impl $name {
            /// The words that this release knows.
            pub const WORDS: &[&str] = <Self as strum::VariantNames>::VARIANTS
                .split_last()
                .unwrap()
                .1;

            pub fn as_str(self) -> &'static str {
                self.into()
            }

            pub fn unknown_word(self) -> Option<&'static str> {
                matches!(self, Self::Other(_)).then(|| self.as_str())
            }

            pub fn from_stored(word: &str) -> std::result::Result<Self, String> {
                word.parse()
                    .or_else(|_| $crate::model::words::OtherWord::new(word).map(Self::Other))
            }
        }

        impl std::str::FromStr for $name {
            /// The error lists the words that are accepted.
            type Err = String;

            fn from_str(word: &str) -> std::result::Result<Self, String> {
                let mut all = <Self as strum::IntoEnumIterator>::iter();
                all.find(|variant| variant.as_str() == word && variant.unknown_word().is_none())
                    .ok_or_else(|| format!("must be one of {}", Self::WORDS.join(", ")))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(
                &self,
                serializer: S,
            ) -> std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> std::result::Result<Self, D::Error> {
                Self::from_stored(&String::deserialize(deserializer)?)
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use crate::model::findings::verdict::Verdict;

    #[test]
    fn an_unknown_word_is_kept_from_a_store_and_refused_from_a_user() {
        assert_eq!(Verdict::from_stored("sound"), Ok(Verdict::Sound));
        for word in ["dubious", "other", "Sound"] {
            let stored = Verdict::from_stored(word).unwrap();
            assert!(
                stored.to_string() == word && stored.as_str() == word && stored > Verdict::Suspect
            );
            assert_eq!(
                word.parse::<Verdict>(),
                Err("must be one of sound, unaudited, review, suspect".to_owned())
            );
        }
        for text in ["", "\x1b[2J", "`", "a\nb", &"x".repeat(65)] {
            assert!(Verdict::from_stored(text).is_err(), "{text}");
        }
    }
}
