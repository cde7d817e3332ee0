#!/usr/bin/env bash
# Checks each reader of plain test output against what the real runner says in its own JUnit or JSON report. Arguments
# choose among rust, python, javascript, workspaces, go, jvm, ruby and c.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=lib.sh
. "$here/lib.sh"
# shellcheck source=runners/tools.sh
. "$here/runners/tools.sh"
export LOOPDB_STORE=$scratch/store PYTHONDONTWRITEBYTECODE=1
unset CARGO_TARGET_DIR CI FORCE_COLOR NO_COLOR RUST_BACKTRACE
mkdir "$LOOPDB_STORE"
gates=0
seq -f "  line %g of a build that has nothing to say" 6000 >"$scratch/noise"

# gate COMMAND [FLAG...] records it, and leaves the gate in $scratch/gate.json and its tests in $scratch/tests.json.
gate() {
    gates=$((gates + 1))
    loopdb record "$gates" --gate "t=$1" "${@:2}" >/dev/null || [ $? = 1 ]
    loopdb show "$gates" --json | jq '.gates[0]' >"$scratch/gate.json"
    loopdb sql --json "SELECT name, suite, status FROM v_tests WHERE issue = '$gates'" >"$scratch/tests.json"
}

# truth FILTER turns the runner's own report, on stdin, into the list of {name, status} that later gates are compared
# with.
truth() {
    jq --slurp "[$1]" >"$scratch/truth.json"
    [ "$(jq length "$scratch/truth.json")" -gt 0 ] || fail "the runner's own report has no tests"
}

# expect STATUS NAME... [STATUS NAME...] gives the truth for a runner that has no report of its own.
expect() {
    local word status
    for word in "$@"; do
        case $word in
        passed | failed | skipped) status=$word ;;
        *) jq -n --arg name "$word" --arg status "$status" '{$name, $status}' ;;
        esac
    done | truth '.[]'
}

# junit_truth COMMAND GLOB runs COMMAND, and takes the truth from the JUnit files that GLOB matches.
junit_truth() {
    gate "$1" --junit "t=$2"
    truth '.[0][]' <"$scratch/tests.json"
}

# Reports qualify a name in different ways, so names are compared by their last part.
# shellcheck disable=SC2016
names='def names($status): map(select(.status == $status).name | sub(".*(::| > | › |\\.)"; "")) | sort;'

# agrees RUNNER WHAT COMMAND checks that the output of COMMAND is read as RUNNER's, and agrees with the truth. WHAT
# lists the parts to compare: `counts`, and the names of the tests that are `failed`, `passed` or `skipped`. RUNNER may
# be a pattern.
agrees() {
    local part got wanted
    gate "$3"
    # shellcheck disable=SC2053
    [[ $(jq -r .runner "$scratch/gate.json") == $1 ]] || fail "$3: read as $(jq .runner "$scratch/gate.json"), not $1"
    for part in $2; do
        if [ "$part" = counts ]; then
            got=$(jq -c '.tests | [.passed, .failed, .skipped]' "$scratch/gate.json")
            wanted=$(jq -c "$names"'[names("passed", "failed", "skipped") | length]' "$scratch/truth.json")
        else
            got=$(jq -c "$names names(\"$part\")" "$scratch/tests.json")
            wanted=$(jq -c "$names names(\"$part\")" "$scratch/truth.json")
        fi
        same "$3: $part" "$got" "$wanted"
    done
}

# explains TEXT... checks that each TEXT is in the message of a test that failed at the last gate, and in what the brief
# quotes, even with thousands of other lines around the log.
explains() {
    local text results='[.runner, .tests, [.failed_tests[] | .name, .suite]]' wanted
    wanted=$(jq -c "$results" "$scratch/gate.json")
    cp "$LOOPDB_STORE/outputs/$gates/tick1-t.log" "$scratch/test.log"
    gate "cd '$scratch'; cat noise test.log noise; false"
    same "the same in a long log" "$(jq -c "$results" "$scratch/gate.json")" "$wanted"
    for text in "$@"; do
        jq -e --arg text "$text" 'any(.failed_tests[].message; contains($text)) and any(.output[]; contains($text))' \
            "$scratch/gate.json" >/dev/null || fail "no failure is explained by \"$text\": $(cat "$scratch/gate.json")"
    done
}

# keeps_its_tests COMMAND FILE EDIT checks that each test keeps its name and suite in a copy of the project where the
# sed script EDIT has fixed FILE.
keeps_its_tests() {
    local tests='map([.name, .suite]) | sort' wanted failed
    gate "$1"
    wanted=$(jq -c "$tests" "$scratch/tests.json")
    failed=$(jq .tests.failed "$scratch/gate.json")
    cp -R "$PWD" "$PWD-mended"
    cd "$PWD-mended"
    sed -i "$3" "$2"
    gate "$1"
    cd "$OLDPWD"
    rm -r "$PWD-mended"
    [ "$(jq .tests.failed "$scratch/gate.json")" -lt "$failed" ] || fail "$1: nothing was mended"
    same "$1: the tests once mended" "$(jq -c "$tests" "$scratch/tests.json")" "$wanted"
}

# fails COMMAND NAME... checks that exactly these tests fail.
fails() {
    gate "$1"
    same "$1" "$(jq -c '[.failed_tests[].name] | sort' "$scratch/gate.json")" "$(jq -cn '$ARGS.positional' --args "${@:2}")"
}

# does_not_load COMMAND TEXT checks that the failure is marked as one load error and not as a test, and has TEXT in its
# message.
does_not_load() {
    gate "$1"
    local marks="SELECT mark FROM test_marks WHERE tick_id = (SELECT max(id) FROM ticks)"
    same "$1" "$(loopdb sql --json "$marks" | jq -c 'map(.mark)')" '["load-error"]'
    explains "$2"
}

[ $# -gt 0 ] || set -- rust python javascript workspaces go jvm ruby c
for language in "$@"; do
    mkdir "$scratch/$language"
    cd "$scratch/$language"
    # shellcheck source=/dev/null
    . "$here/runners/${language}_project.sh"
    # shellcheck source=/dev/null
    . "$here/runners/$language.sh"
done
loopdb verify
