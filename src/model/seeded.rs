//! The settings that every property test shares.

use proptest::test_runner::{Config, RngSeed};

/// Settings that run this many `cases` from a fixed seed, so that every test run tries the same
/// inputs.
pub fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(42),
        failure_persistence: None,
        ..Config::default()
    }
}
