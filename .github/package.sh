#!/usr/bin/env bash
# Installs a wheel in a new virtual environment and runs the example with it. Then it copies the wheel into FOLDER,
# beside a tar archive of the same binary.
#
# Usage: package.sh WHEEL TARGET FOLDER
set -euo pipefail
wheel=$1 target=$2 folder=$3
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --no-index "$wheel"
binary=$scratch/venv/bin/loopdb
version=$("$binary" --version | cut -d ' ' -f 2)
if [ "${GITHUB_REF_TYPE:-}" = tag ] && [ "$GITHUB_REF_NAME" != "v$version" ]; then
    echo "The tag is $GITHUB_REF_NAME, but Cargo.toml has the version $version." >&2
    exit 1
fi
LOOPDB=$binary sh "$project/examples/red-to-green.sh"

name=loopdb-$version-$target
mkdir -p "$scratch/$name" "$folder"
cp "$binary" "$project"/{README.md,CHANGELOG.md,LICENSE-APACHE,LICENSE-MIT} "$scratch/$name/"
tar -czf "$folder/$name.tar.gz" -C "$scratch" "$name"
cp "$wheel" "$folder/"
