#!/usr/bin/env bash
# Checks that installing from git and from the packaged crate both give a binary that runs the example outside the
# checkout.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# The builds share the project's compiled dependencies, and are not optimised, which would take minutes.
export CARGO_TARGET_DIR=$project/target

cargo install --quiet --debug --locked --root from-git --git "file://$project" loopdb

(cd "$project" && cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch")
mkdir unpacked
tar -xzf package/loopdb-*.crate -C unpacked --strip-components=1
cargo install --quiet --debug --locked --root from-package --path unpacked

cp unpacked/examples/red-to-green.sh .
rm -rf unpacked
for way in from-git from-package; do
    LOOPDB=$scratch/$way/bin/loopdb bash red-to-green.sh > "$way.txt"
    same "the outcome of the example, installed $way" "$(grep '^## Loop outcome' "$way.txt")" '## Loop outcome: done'
done
