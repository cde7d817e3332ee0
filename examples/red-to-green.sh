#!/bin/sh
# Takes a scratch repository from red to green with `loopdb run` and a scripted agent, then reads the record back.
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
export HOME="$scratch" XDG_CONFIG_HOME="$scratch" GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git -c init.defaultBranch=main init -q
git config user.name Example
git config user.email example@example.com

# The project: a script that is not finished, and its tests, which write JUnit XML.
echo 'tr " " -' >slug.sh
cat >test.sh <<'END'
failed=0
check() {
    got=$(echo "$2" | sh slug.sh)
    printf '<testcase classname="slug" name="%s">' "$1" >&3
    if [ "$got" != "$3" ]; then
        failed=$((failed + 1))
        printf '<failure message="wanted %s, got %s"/>' "$3" "$got" >&3
    fi
    echo '</testcase>' >&3
}
exec 3>results.xml
echo '<testsuite>' >&3
check joins_words 'red to green' red-to-green
check keeps_digits 'route 66' route-66
check lowers_case 'Red To Green' red-to-green
check drops_punctuation 'red, green!' red-green
echo '</testsuite>' >&3
echo "$failed of 4 failed"
[ "$failed" = 0 ]
END
git add .
git commit -q -m 'Start slug.sh'
echo 'Make slug.sh turn a title into lower-case words joined by hyphens.' >../task.md

# The agent: a real one would read the brief on its stdin. This one is always sure that it has finished.
cat >../agent.sh <<'END'
case $LOOPDB_ITERATION in
1) echo 'tr " " - | tr A-Z a-z' ;;
2) echo 'tr " " - | tr A-Z a-z | tr -cd "a-z-"' ;;
*) echo 'tr " " - | tr A-Z a-z | tr -cd "a-z0-9-"' ;;
esac >slug.sh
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
    --gate 'test=sh test.sh' --junit test=results.xml --auto-commit
loopdb history 42
loopdb closure 42
loopdb verify 42 --require-green
