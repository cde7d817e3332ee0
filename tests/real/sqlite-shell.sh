#!/usr/bin/env bash
# Checks that the views and the docs' recipes give the same rows in the system's sqlite3 shell as in `loopdb sql`.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

git init -q
git commit -q --allow-empty -m start
loopdb record 1 --loop --usage "$project/tests/fixtures/usage/claude.json" --junit test=junit.xml \
    --gate "test=cp '$project/tests/fixtures/junit/pytest.xml' junit.xml; echo boom; false" >/dev/null
loopdb record 1 --gate-result lint=pass >/dev/null
loopdb record 2 --loop --gate-result test=fail >/dev/null
# The tree is the start's, so this green is refused.
loopdb record 3 --loop --base HEAD --require-sound --gate test=true >/dev/null
echo 'def tax(): raise NotImplementedError' >tax.py
git add tax.py
git commit -q -m Stub
loopdb audit 4 --base HEAD~ --gate test=true >/dev/null || [ $? = 1 ]
loopdb accept 4 --all --by Ada --why 'It comes later.' >/dev/null
loopdb import "$project/tests/fixtures/keel/run-ledger.jsonl" >/dev/null

database=$(loopdb info --json | jq -r .database)
echo "sqlite3 $(sqlite3 --version | cut -d ' ' -f 1)"

# agree WHAT STATEMENT checks that both give the same rows, and that there are some.
agree() {
    local ours theirs
    ours=$(loopdb sql --json "$2" | jq -cS 'sort | .[]')
    theirs=$(sqlite3 -readonly -json "$database" <<<"$2;" | jq -cS 'sort | .[]')
    [ -n "$ours" ] || fail "$1 has no rows to compare"
    same "$1" "$theirs" "$ours"
}

for view in v_runs v_ticks v_gates v_tests v_reasons v_acceptances; do
    agree "$view" "SELECT * FROM $view"
done
for recipe in "$project"/sql/recipes/*.sql; do
    agree "${recipe##*/}" "$(cat "$recipe")"
done
same "the shell's integrity check" "$(sqlite3 -readonly "$database" 'PRAGMA integrity_check')" ok
loopdb verify >/dev/null || fail "the store does not verify after the shell has read it"
