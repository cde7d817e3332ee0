#!/usr/bin/env bash
# Recomputes the hashes of a real archive with the jq recipe in docs/reference/digest.md.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

awk '/^```$/ { inside = 0 } inside; /^```sh$/ { inside = 1 }' "$project/docs/reference/digest.md" >recompute.sh

cat >report.json <<'JSON'
[{"gate": "test", "ok": false, "findings": ["quote \" slash \\ / tab \t\nline é 😀 \u2028 \u007f \\u007f \u0001 \u001f \b\f", "two"]},
 {"gate": "style", "ok": true, "on_fail": "warn", "error": "crashed", "skipped": true},
 {"gate": "slow", "ok": true, "phase": "pre-merge", "not_run": true, "kind": "review"},
 {"gate": "empty", "ok": false, "on_fail": "suggest", "unconfigured": true}]
JSON
cat >junit.xml <<'XML'
<testsuite><testcase classname="a" name="passes" time="0.25"/><testcase name="waits"><skipped/></testcase>
<testcase classname="a" name="fails"><failure message="1 &lt; 2">trace</failure></testcase><testcase name="b"/></testsuite>
XML

git init -q -b main work
cd work
git remote add origin https://example.com/acme/calc.git
commit() {
    git add -A
    git commit -q -m "$1"
}
reported=(--gates ../report.json --junit test=../junit.xml --attach ../junit.xml --title 'Sums are "wrong"'
    --implementer agent --pull-request 7 --usage "$project/tests/fixtures/usage/claude.json")
{
    echo one >$'odd \x7f\xff name'
    printf '\0' >binary
    commit 'Begin ½'
    loopdb record PROJ-7 --loop --run-id first "${reported[@]}"
    git mv binary moved
    commit Move
    loopdb record PROJ-7 "${reported[@]}"
    loopdb record PROJ-7 --step proof --gate 'test=echo red; exit 3'
    loopdb record PROJ-7 --new-run --gate test=true --no-git
    loopdb import "$project/tests/fixtures/keel/run-ledger.jsonl"
    loopdb record 42 --gate-result test=pass
    loopdb record 42 --gates ../report.json
    loopdb record 42 --gate-result test=pass
    loopdb prune 42 --retention 1
    loopdb start 43 --gate 'test=echo red; test -e fixed'
    touch fixed
    commit Fix
    loopdb record 43 --gate 'test=echo red; test -e fixed'
    printf 'def tax(price):\n    raise NotImplementedError\n' >tax.py
    commit Stub
    loopdb audit 44 --base HEAD~ --gate test=true || [ $? = 1 ]
    loopdb accept 44 --all --by 'Zoë' --why 'It comes "later".'
} >/dev/null
loopdb dump >../archive.jsonl
cd ..

sh recompute.sh archive.jsonl >checked || fail "$(cat checked)"
same "ticks recomputed" "$(grep -c '^ok: tick' checked)" "$(loopdb -C work verify --json | jq .ticks)"
same "evidence hashes recomputed" "$(grep -c '^ok: evidence' checked)" $((8 + $(grep -c '^{"evidence":{"patch"' archive.jsonl)))
same "starts recomputed" "$(grep -c '^ok: start' checked)" 2
same "keel records recomputed" "$(grep -c '^ok: record' checked)" 1
same "the closure's digest is among them" \
    "$(grep -cF "$(loopdb -C work closure PROJ-7 | grep -o 'sha256:[0-9a-f]*' | cut -c 8- | head -n 1)" checked)" 1

# edited KIND SED-SCRIPT edits the archive, and checks that the recipe finds a wrong hash of that kind.
edited() {
    sed "$2" archive.jsonl >edited.jsonl
    sh recompute.sh edited.jsonl >checked && fail "the recipe passed after $2"
    same "$2 is found" "$(tail -n 1 checked | cut -d ' ' -f 1,2)" "wrong: $1"
}
edited tick 's/"subject":"Move"/"subject":"Moved"/'
edited tick 's/"run_id":"first"/"run_id":"other"/'
edited tick 's/"complete":true/"complete":false/'
edited evidence 's/"text":"two"/"text":"three"/'
edited evidence 's/rename to moved/rename to other/'
edited tick 's/"run_change":null/"run_change":"0000000000000001"/'
edited tick 's/"path":"tax.py","line":/"path":"fax.py","line":/'
edited tick 's/"by":"Zoë"/"by":"Zoe"/'
