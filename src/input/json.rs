//! Reads JSON one value at a time. Unlike `serde_json::Value`, this keeps both copies of a repeated
//! key, so that a report with `"ok"` twice can be refused.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::model::error::{Error, Result};
use crate::model::text;

const MAX_NESTING: usize = 100;

/// Advice for JSON that a person may have typed, which names the usual mistakes.
pub const SYNTAX_HINT: &str = "JSON needs double quotes, and allows no comments or trailing commas";

/// One value of a document that is known to be valid JSON.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a RawValue);

/// The members of a JSON object in their order, including repeated keys.
pub struct Object<'a>(Vec<(Text<'a>, &'a RawValue)>);

pub fn parse(document: &str) -> Result<Json<'_>> {
    if nesting(document) > MAX_NESTING {
        return Err(Error::input(format!(
            "it is over the limit of {MAX_NESTING} for nesting"
        )));
    }
    serde_json::from_str(document).map(Json).map_err(not_json)
}

pub fn not_json(error: serde_json::Error) -> Error {
    Error::input(format!("not valid JSON: {error}"))
}

/// Converts a serde error for a document that is one line of a file. serde's line number is
/// dropped, because it is always 1.
pub fn line_error(error: serde_json::Error) -> Error {
    let message = error.to_string();
    let without_position = message
        .rsplit_once(" at line ")
        .map_or(message.as_str(), |(cause, _)| cause);
    let cause =
        text::clip(without_position, 200).replace("expected i64", "expected a whole number");
    let what = if error.is_data() {
        "unexpected content"
    } else {
        "not valid JSON"
    };
    Error::input(format!("{what}: {cause} at column {}", error.column()))
}

/// Returns the offset just after the JSON string whose opening quote is at `start`.
pub fn end_of_string(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(step) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if bytes[at + step] == b'"' {
            return at + step + 1;
        }
        at += step + 2;
    }
    bytes.len()
}

/// Replaces each lone surrogate escape, such as `\udce9`, with U+FFFD. Python writes those for
/// bytes that are not UTF-8, and serde refuses them. Returns `None` if the document has none.
pub fn mend_surrogates(document: &str) -> Option<String> {
    // Surrogate pairs and escaped backslashes are matched too, so that a match never starts in the
    // middle of one.
    const ESCAPE: &str =
        r"(?i-u)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\\\";
    static ESCAPES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(ESCAPE).expect("the pattern is valid"));
    let mend = |found: &Captures| {
        if found.get(1).is_some() {
            r"\ufffd"
        } else {
            &found[0]
        }
        .to_owned()
    };
    let mended = ESCAPES.replace_all(document, mend);
    (mended != document).then(|| mended.into_owned())
}

/// Returns how deeply the document's lists and objects are nested. Counting stops just past the
/// limit.
fn nesting(document: &str) -> usize {
    let bytes = document.as_bytes();
    let (mut at, mut depth, mut deepest) = (0, 0usize, 0);
    while at < bytes.len() && deepest <= MAX_NESTING {
        match bytes[at] {
            b'"' => at = end_of_string(bytes, at) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
        deepest = deepest.max(depth);
    }
    deepest
}

impl<'a> Json<'a> {
    /// Returns the value's JSON text, exactly as it was written.
    pub fn source(self) -> &'a str {
        self.0.get()
    }

    /// Returns the start of the value's text, for quoting in an error message.
    pub fn quoted(self) -> String {
        text::clip(self.source(), 40)
    }

    pub fn is_list(self) -> bool {
        self.source().starts_with('[')
    }

    pub fn as_text(self) -> Option<Cow<'a, str>> {
        self.read_if('"').map(|Text(text)| text)
    }

    pub fn as_object(self) -> Option<Object<'a>> {
        self.read_if('{')
    }

    /// Returns the first `most` items of a list and its full length, or `None` if the value is not
    /// a list.
    pub fn items(self, most: usize) -> Option<(Vec<Json<'a>>, usize)> {
        serde_json::Deserializer::from_str(self.source())
            .deserialize_seq(ItemsVisitor(most))
            .ok()
    }

    fn read_if<T: Deserialize<'a>>(self, first: char) -> Option<T> {
        if self.source().starts_with(first) {
            serde_json::from_str(self.source()).ok()
        } else {
            None
        }
    }
}

impl<'a> Object<'a> {
    /// Returns the member called `name`. A null counts as absent.
    pub fn get(&self, name: &str) -> Option<Json<'a>> {
        let (_, value) = self.0.iter().find(|(Text(key), _)| key == name)?;
        Some(Json(value)).filter(|value| value.source() != "null")
    }

    /// Returns a key that differs from `name` only in letter case or word separators, as `Not-Run`
    /// differs from `not_run`.
    pub fn near_miss(&self, name: &str) -> Option<&str> {
        self.0
            .iter()
            .map(|(Text(key), _)| key.as_ref())
            .find(|key| *key != name && letters(key).eq(letters(name)))
    }

    /// Returns a key that occurs twice, ignoring letter case.
    pub fn repeated_key(&self) -> Option<&str> {
        let mut seen = std::collections::HashSet::new();
        self.0
            .iter()
            .map(|(Text(key), _)| key.as_ref())
            .find(|key| !seen.insert(key.to_ascii_lowercase()))
    }
}

/// Returns the characters of a key in lower case, without word separators.
pub fn letters(key: &str) -> impl Iterator<Item = char> {
    key.chars()
        .filter(|c| !"_- ".contains(*c))
        .map(|c| c.to_ascii_lowercase())
}

/// A JSON string. It is deserialized as bytes, because serde would otherwise refuse the lone
/// surrogates that Python writes for undecodable output.
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(TextVisitor)
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E: de::Error>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Text(String::from_utf8_lossy(bytes)))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Text(String::from_utf8_lossy(bytes).into_owned().into()))
    }
}

struct ObjectVisitor;

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Object)
    }
}

struct ItemsVisitor(usize);

impl<'de> Visitor<'de> for ItemsVisitor {
    type Value = (Vec<Json<'de>>, usize);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let (mut items, mut count) = (Vec::new(), 0);
        while let Some(item) = list.next_element()? {
            count += 1;
            if count <= self.0 {
                items.push(Json(item));
            }
        }
        Ok((items, count))
    }
}
