#!/usr/bin/env bash
# Builds loopdb from the Action's own source, so that the version is the one that the workflow names.
#
#   build.sh name       gives the binary's path and a cache key as the step's outputs
#   build.sh install    builds the binary at that path
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# The build runs outside the user's checkout, so that its rust-toolchain.toml and its .cargo folder do not apply.
cd "$(dirname "$0")/.."
folder=$RUNNER_TEMP/loopdb-build

case $1 in
name)
    files=$(find .cargo Cargo.lock Cargo.toml migrations sql src templates -type f | LC_ALL=C sort)
    source_hash=$({ echo "$files" && git hash-object --no-filters --stdin-paths <<<"$files"; } | git hash-object --stdin)
    # A binary needs a C library as new as the one that it was built with, so the key names that version.
    c_library=$(getconf GNU_LIBC_VERSION 2>/dev/null || uname -r)
    output key "loopdb-$RUNNER_OS-$RUNNER_ARCH-${c_library// /-}-$source_hash"
    output binary "$folder/bin/loopdb"
    ;;
install)
    command -v cargo >/dev/null ||
        fail 'Building loopdb needs Rust, which the runner lacks. Install Rust first, or name a loopdb in the input binary.'
    cargo install --quiet --locked --force --path . --root "$folder"
    ;;
esac
