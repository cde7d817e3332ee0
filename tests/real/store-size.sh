#!/usr/bin/env bash
# Records 1,000 ticks with 200 kB of evidence each, half in rows and half in a file. Checks that the store's size levels
# off, and that prune gives the space back.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

export LOOPDB_STORE=$scratch/store
head -c 75000 /dev/urandom | base64 | tr -d '\n' >log
jq -n --rawfile log log '[{gate: "test", ok: false, findings: [$log]}]' >report.json
size() { loopdb info --json | jq .size_bytes; }

sizes=()
for tick in $(seq 1000); do
    loopdb record 1 --gates report.json --attach log >/dev/null
    case $tick in 20 | 100 | 500 | 1000) sizes[tick]=$(size) && echo "after $tick ticks: ${sizes[tick]} bytes" ;; esac
done
[ "${sizes[20]}" -gt 4000000 ] || fail "20 ticks of evidence are not there"
# The ledger is kept for good, so a tick may add its rows, but not a two-hundredth of its evidence.
[ $(((sizes[1000] - sizes[100]) / 900)) -lt 1000 ] || fail "the store grows with the evidence"

loopdb prune --retention 1
echo "after prune: $(size) bytes"
[ $((sizes[1000] - $(size))) -gt $((19 * 195000)) ] || fail "prune did not give back 19 ticks' space"
same "ticks in the ledger" "$(loopdb verify --json | jq .ticks)" 1000
