//! What makes a test the same test in another run.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::model::hash::Sha256;

/// A hex number with fewer digits than this is a value, as in `parses[0xff]`, and not an address.
const MIN_ADDRESS_DIGITS: usize = 7;

/// A hash of a test's name, suite and variant. It is shown and stored as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId(#[serde(with = "const_hex::serde::no_prefix")] [u8; 8]);

impl TestId {
    pub fn new(name: &str, suite: Option<&str>, variant: Option<&str>) -> Self {
        let hash = Sha256::of_json(&(
            without_addresses(name),
            suite.map(without_addresses),
            variant,
        ));
        Self(std::array::from_fn(|place| hash.0[place]))
    }
}

impl std::fmt::Display for TestId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&const_hex::encode(self.0))
    }
}

impl std::str::FromStr for TestId {
    type Err = const_hex::FromHexError;

    fn from_str(digits: &str) -> Result<Self, Self::Err> {
        const_hex::FromHex::from_hex(digits).map(Self)
    }
}

/// Removes memory addresses from a test's name, because they differ in every run. Examples are
/// Python's `at 0x7f3a…`, Go's `0xc000…` and Java's `Cart@1b6d…`.
pub fn without_addresses(name: &str) -> Cow<'_, str> {
    if !name.contains("0x") && !name.contains('@') {
        return Cow::Borrowed(name);
    }
    let mut steady = String::with_capacity(name.len());
    let mut rest = name;
    while let Some(next) = rest.chars().next() {
        steady.push(next);
        rest = &rest[next.len_utf8()..];
        if next != '@' && !steady.ends_with("0x") {
            continue;
        }
        let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_hexdigit).count());
        let is_address = if next == '@' {
            (5..=8).contains(&digits.len())
                && !after.starts_with(|c: char| c.is_alphanumeric() || c == '.')
        } else {
            // Values of 32 and 64 bits are written with 8 and 16 digits, and heap addresses with 9 to 14.
            let is_announced =
                steady.ends_with("at 0x") || steady.ends_with("at_0x") || steady.ends_with(":0x");
            (9..=14).contains(&digits.len()) || is_announced && digits.len() >= MIN_ADDRESS_DIGITS
        };
        if is_address {
            rest = after;
        }
    }
    Cow::Owned(steady)
}

/// A test's name as it is shown to a person, followed by its suite if that adds anything.
pub fn shown(name: &str, suite: Option<&str>) -> String {
    // These name the runner, not a group of tests.
    let generic = ["pytest", "Root Suite", "Mocha Tests", "undefined"];
    match suite.filter(|suite| !name.contains(suite) && !generic.contains(suite)) {
        Some(suite) => format!("{name} (in {suite})"),
        None => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(name: &str) -> TestId {
        TestId::new(name, None, None)
    }

    #[test]
    fn an_address_is_no_part_of_an_identity() {
        for (one, other) in [
            (
                "t[<Cart object at 0x7f3a2c001230>]",
                "t[<Cart object at 0x55d0c0ffee00>]",
            ),
            ("TestAdds/0xc000012345", "TestAdds/0xc0000a8010"),
            ("adds(shop.Cart@1b6d3586)", "adds(shop.Cart@4554617)"),
        ] {
            assert_eq!(id(one), id(other));
        }
    }

    #[test]
    fn values_suites_and_variants_are_part_of_an_identity() {
        for (one, other) in [
            ("t[0x10]", "t[0x11]"),
            ("t[0xdeadbeef]", "t[0xcafebabe]"),
            ("a@faced.org", "a@added.org"),
        ] {
            assert_ne!(id(one), id(other));
        }
        assert_ne!(
            TestId::new("t", Some("a"), None),
            TestId::new("t", Some("b"), None)
        );
        assert_ne!(
            TestId::new("t", None, Some("1")),
            TestId::new("t", None, Some("2"))
        );
    }

    #[test]
    fn an_identity_is_read_back_from_its_digits() {
        assert_eq!(id("t").to_string().len(), 16);
        assert_eq!(id("t").to_string().parse(), Ok(id("t")));
    }
}
