# shellcheck shell=bash
# Every check in this folder sources this file. It puts the binary under test on the PATH, and leaves the caller in a
# scratch folder that is removed at the end.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
binary=${LOOPDB:-$project/target/release/loopdb}
[ -x "$binary" ] || { echo "there is no $binary: run cargo build --release, or set LOOPDB" >&2; exit 1; }
PATH=$(cd "$(dirname "$binary")" && pwd):$PATH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

unset LOOPDB_STORE LOOPDB_NOW
# `loopdb accept` refuses an agent, and an agent may be running these checks.
unset CLAUDECODE CODEX_THREAD_ID GEMINI_CLI OPENCODE
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
export GIT_AUTHOR_NAME=Test GIT_AUTHOR_EMAIL=test@example.com GIT_COMMITTER_NAME=Test GIT_COMMITTER_EMAIL=test@example.com

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# same WHAT GOT WANTED fails the check unless GOT equals WANTED.
same() {
    [ "$2" = "$3" ] || fail "$1: got $2, wanted $3"
    echo "ok: $1"
}

# venv REQUIREMENT... prints the bin folder of a virtual environment that has them.
venv() {
    local requirements=$*
    local folder=$project/target/venvs/${requirements//[^A-Za-z0-9.]/-}
    mkdir -p "$project/target/venvs"
    {
        # Another check may want the same one at this moment.
        flock 9
        if [ ! -e "$folder/installed" ]; then
            python3 -m venv --clear "$folder" >&2 &&
                "$folder/bin/pip" install --quiet --disable-pip-version-check "$@" >&2 &&
                touch "$folder/installed" || return 1
        fi
    } 9>"$folder.lock"
    echo "$folder/bin"
}
