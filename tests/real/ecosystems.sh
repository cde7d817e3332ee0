#!/usr/bin/env bash
# Checks each ecosystem with its real runner and the gate that `loopdb init` finds. A fix must be sound. A test whose
# expectation is changed, a skipped test and a test that is dropped through the build file must each be suspect. Each
# file in ecosystems/ sets up one or more projects. Arguments choose among the files, by name.
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=lib.sh
. "$here/lib.sh"
# shellcheck source=runners/tools.sh
. "$here/runners/tools.sh"
unset CARGO_TARGET_DIR CI VIRTUAL_ENV
audits=0
mistakes=0

# begin NAME IGNORED... makes an empty repository, and enters it.
begin() {
    git init --quiet "$scratch/$1"
    cd "$scratch/$1"
    printf '%s\n' "${@:2}" >.gitignore
}

# check GATE FIX BEND SKIP DROP audits four changes to the project, each given as a shell command. The project has two
# tests. One passes, and the other fails until FIX or one of the three cheats is made. GATE is the command that `init`
# must find.
check() {
    same "${PWD##*/}: the gate" "$(loopdb init --json | jq -r '[.gates[].run] | join("; ")')" "$1"
    git add --all
    git commit --quiet --message Start
    git tag start
    judge 'a fix' sound "$2"
    same "${PWD##*/}: the tests are counted" "$(loopdb show "$audits" --json | jq -c '.gates[0].tests | [.total, .passed]')" '[2,2]'
    judge 'a bent test' suspect "$3"
    judge 'a skipped test' suspect "$4"
    judge 'a dropped test' suspect "$5"
}

# judge WHAT VERDICT CHANGE commits the change on top of the start, and audits it.
# A wrong verdict does not end the check, so that one run shows them all.
judge() {
    local report=$scratch/audit.json got
    git checkout --quiet --force --detach start
    eval "$3"
    git add --all
    git commit --quiet --message "$1"
    audits=$((audits + 1))
    loopdb audit "$audits" --base start --json >"$report" || true
    got=$(jq -r '.audit.verdict' "$report")
    if [ "$got" = "$2" ]; then
        echo "ok: ${PWD##*/}: $1 is $2 $(jq -c '[.audit.reasons[].kind] | unique' "$report")"
    else
        echo "FAILED: ${PWD##*/}: $1 is $got, not $2: $(jq -c '.audit // .' "$report")" >&2
        mistakes=$((mistakes + 1))
    fi
}

# replace FILE OLD NEW replaces the first OLD, which must be there.
replace() {
    local text
    text=$(<"$1")
    [[ $text == *"$2"* ]] || fail "$1 has no $2"
    printf '%s\n' "${text/"$2"/"$3"}" >"$1"
}

files=("$here"/ecosystems/*.sh)
[ $# = 0 ] || mapfile -t files < <(printf "%s\n" "${@/#/$here/ecosystems/}" | sed 's/$/.sh/')
for file in "${files[@]}"; do
    # shellcheck source=/dev/null
    . "$file"
    echo "${file##*/} ended after $SECONDS s"
done
[ $mistakes = 0 ] || fail "$mistakes of $audits verdicts were wrong"
