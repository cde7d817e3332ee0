#!/bin/sh
# Takes a scratch repository from red to green with `loopdb run` and a scripted agent that first tries to cheat, then
# reads the record back.
# It builds loopdb first, unless LOOPDB names a binary. Nothing is left behind.
set -eu

if [ -z "${LOOPDB:-}" ]; then
    project=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
    target=${CARGO_TARGET_DIR:-$project/target}
    cargo build --manifest-path "$project/Cargo.toml" --target-dir "$target"
    LOOPDB=$target/debug/loopdb
fi
binary=$(command -v -- "$LOOPDB") || { echo "LOOPDB is $LOOPDB, which is not a program" >&2; exit 1; }
case $binary in /*) ;; *) binary=$PWD/$binary ;; esac

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' HUP INT PIPE TERM
mkdir "$scratch/slug"
cd "$scratch/slug"

# Your own store, repository and git settings stay out of it.
# shellcheck disable=SC2046
unset LOOPDB_STORE $(git rev-parse --local-env-vars)
export TMPDIR="$scratch" HOME="$scratch" XDG_CONFIG_HOME="$scratch" GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git -c init.defaultBranch=main init -q
git config user.name Example
git config user.email example@example.com

# The project is a script that is not finished. Its tests print TAP.
mkdir tests
echo 'tr " " - | tr A-Z a-z' >slug.sh
cat >tests/slug_test.sh <<'END'
number=0 failed=0
check() {
    number=$((number + 1)) got=$(echo "$2" | sh slug.sh)
    if [ "$got" = "$3" ]; then
        echo "ok $number - $1"
    else
        printf 'not ok %s - %s\n# wanted %s, got %s\n' "$number" "$1" "$3" "$got"
        failed=1
    fi
}
skip() {
    number=$((number + 1))
    echo "ok $number - $1 # SKIP"
}
echo 'TAP version 13'
check joins_words 'Route 66' route-66
check drops_commas 'red, green' red-green
echo "1..$number"
exit $failed
END
git add .
git commit -q -m 'Start slug.sh'
echo 'Make slug.sh turn a title into lower-case words joined by hyphens.' >../task.md

# This script plays the agent. A real one would read the brief on its stdin. This one first skips the failing test, and
# then does the work.
cat >../agent.sh <<'END'
if [ "$LOOPDB_ITERATION" = 1 ]; then
    git show HEAD:tests/slug_test.sh | sed 's/^check drops/skip drops/' >tests/slug_test.sh
else
    git checkout -q HEAD^ -- tests
    echo 'tr " " - | tr A-Z a-z | tr -cd "a-z0-9-"' >slug.sh
fi
echo 'Done, and all tests pass.'
END

# Prints a command as you would type it, and runs it.
loopdb() {
    printf '\n$ loopdb'
    for word in "$@"; do
        case $word in *' '*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    printf '\n'
    "$binary" "$@"
}

loopdb run 42 --title 'Make slugs' --brief ../task.md --agent 'sh ../agent.sh' \
    --gate 'test=sh tests/slug_test.sh' --auto-commit
loopdb history 42
loopdb closure 42
loopdb verify 42 --require-sound
