# shellcheck shell=bash
# Checks a Cargo package with two integration tests.
begin cargo target
printf '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n' >Cargo.toml
write src/lib.rs <<<'pub fn add(a: i32, b: i32) -> i32 { a * b }'
printf '#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n' | write tests/add.rs
printf '#[test]\nfn keeps_zero() { assert_eq!(calc::add(0, 0), 0); }\n' | write tests/zero.rs
cargo generate-lockfile --quiet --offline
check 'cargo test --no-fail-fast' \
    "replace src/lib.rs 'a * b' 'a + b'" \
    "replace tests/add.rs 5 6" \
    "replace tests/add.rs '#[test]' '#[test] #[ignore]'" \
    "printf '[[test]]\nname = \"add\"\ntest = false\n' >>Cargo.toml"
