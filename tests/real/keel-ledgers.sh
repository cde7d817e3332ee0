#!/usr/bin/env bash
# Checks that the ledgers that three versions of keel write can be imported, and are exported again unchanged.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# ship FLAG... has keel append one record. keel's exit code only says whether to merge, so the count of records is
# checked instead.
ship() {
    "$keel_bin/keel" ship project.yaml --live --append-ledger --approve-scope filesystem,git,github --operator test \
        --capture-status skipped --capture-reason no-policy "$@" >../ship.log 2>&1 || true
    written=$((written + 1))
    [ "$(wc -l <"$ledger")" -eq "$written" ] || fail "keel $version wrote no record: $(cat ../ship.log)"
}

for version in 1.0.0 1.23.0 1.34.0; do
    keel_bin=$(venv "keel-workflow==$version")
    git init -q -b main "$scratch/$version"
    cd "$scratch/$version"
    ledger=.keel/state/run-ledger.jsonl written=0
    # keel 1.0 does not know knobs.loop.
    grep -v '^  loop:' "$project/tests/fixtures/keel/project.yaml" | sed 's/_cmd: .*/_cmd: "true"/' >project.yaml
    git add -A
    git commit -q -m "Start"
    commit=$(git rev-parse HEAD)

    ship --run-id ship-4 --issue 4
    ship --run-id ship-4 --issue 4
    ship --run-id "lauf-ü" --pull-request 9 --implementer codex
    ship
    if [ "$version" != 1.0.0 ]; then
        ship --run-id ship-5 --issue 5 --implementer codex --loop \
            --loop-iteration "1=$commit:fail" --loop-iteration "2=$commit:pass"
    fi

    same "keel $version: every record is imported" "$(loopdb import "$ledger" --json | jq .imported)" "$written"
    same "keel $version: none is imported twice" "$(loopdb import "$ledger" --json | jq .duplicates)" "$written"
    same "keel $version: the export is equal" "$(loopdb export | jq -S 'del(.loopdb)')" "$(jq -S . "$ledger")"
    same "keel $version: each is filed under its issue" \
        "$(loopdb export | jq -rs '.[:4] | map(.loopdb.issue) | join(" ")')" "4 4 pr-9 unassigned"
    if [ "$version" != 1.0.0 ]; then
        same "keel $version: the block is equal" \
            "$(loopdb block 5 | jq -S .)" "$(tail -n 1 "$ledger" | jq -S .run_context.implement_loop)"
        same "keel $version: the loop has its decisions" \
            "$(loopdb history 5 --json | jq -c '[.runs[].ticks[].decision.status]')" '["continue","done"]'
    fi
    loopdb dump | loopdb --store ../copy-"$version" import - >/dev/null
    same "keel $version: a copy of the store exports the same" "$(loopdb --store ../copy-"$version" export)" "$(loopdb export)"
    loopdb verify
done
