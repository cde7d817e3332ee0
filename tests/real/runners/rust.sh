# shellcheck shell=bash
# Checks the readers of nextest and of cargo test, with the toolchain that builds loopdb.
nextest=0.9.143
if [[ $(cargo nextest --version 2>/dev/null) != "cargo-nextest $nextest "* ]]; then
    tools=${project:?}/target/nextest-$nextest
    [ -x "$tools/bin/cargo-nextest" ] || cargo install --quiet --locked --root "$tools" "cargo-nextest@$nextest"
    PATH=$tools/bin:$PATH
fi
rust_project

# The harness gives JSON only as an unstable feature. A doctest's line is no part of its name.
{ RUSTC_BOOTSTRAP=1 cargo test --no-fail-fast -- -Z unstable-options --format json 2>/dev/null || true; } | grep '^{' |
    truth '.[] | select(.type == "test" and .event != "started") | {
        name: (.name | sub("line 1\\)"; "doctest 1)") | sub("line 5\\)"; "doctest 2)") | sub("line 9\\)"; "doctest 3)")),
        status: {ok: "passed", failed: "failed", ignored: "skipped"}[.event]}'
agrees 'cargo test' 'counts failed passed skipped' 'cargo test --no-fail-fast -- --test-threads 1'
explains 'left: 6' 'src/lib.rs:25' 'an empty cart costs 1'
agrees 'cargo test' 'counts failed' 'cargo test --no-fail-fast --color always -- --color always'
agrees 'cargo test' counts 'cargo test --no-fail-fast -q'
explains 'left: 6' 'an empty cart costs 1'
agrees 'cargo test' 'counts failed' 'cargo test --no-fail-fast -- --show-output'
agrees 'cargo test' 'counts failed' 'cargo test --no-fail-fast -- --nocapture --test-threads 1'
keeps_its_tests 'cargo test --no-fail-fast -- --test-threads 1' src/lib.rs '1s/^/\n/; s/product/sum/'
printf 'test:\n\tcargo test\n' >Makefile
fails 'make test' tests::adds

printf '[profile.default.junit]\npath = "results.xml"\n' | write .config/nextest.toml
junit_truth 'cargo nextest run --no-fail-fast' target/nextest/default/results.xml
agrees nextest 'failed passed' 'cargo nextest run --no-fail-fast'
explains 'left: 6' 'an empty cart costs 1'
agrees nextest 'failed passed' 'cargo nextest run --no-fail-fast --color always --retries 1'
# Its JUnit leaves out the test that is ignored.
same "nextest's counts" "$(jq -c .tests "${scratch:?}/gate.json")" '{"total":7,"passed":4,"failed":2,"skipped":1}'
keeps_its_tests 'cargo nextest run --no-fail-fast' src/lib.rs s/product/sum/

echo '#[test] fn aborts() { std::process::abort() }' >tests/crash.rs
fails 'cargo nextest run --test crash' aborts
echo '#[test] fn calls() { no_such_function() }' >tests/missing.rs
does_not_load 'cargo test' no_such_function
does_not_load 'cargo nextest run' no_such_function
