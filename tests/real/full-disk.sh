#!/usr/bin/env bash
# Reads and records on real file systems that are out of blocks or inodes.
if [ -z "${IN_A_MOUNT_NAMESPACE-}" ]; then
    unshare -rm true 2>/dev/null || { echo "skipped: mount namespaces are not allowed here"; exit 0; }
    IN_A_MOUNT_NAMESPACE=1 exec unshare -rm bash "$0"
fi
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

mkdir disk spool
mount -t tmpfs -o size=2m,nr_inodes=64 tmpfs disk
mount -t tmpfs -o size=256k tmpfs spool
trap 'cd /; umount "$scratch/disk" "$scratch/spool"; rm -rf "$scratch"' EXIT
export LOOPDB_STORE=$scratch/disk/store
usage=(--usage "$project/tests/fixtures/usage/claude.json")

# recorded WHAT WARNING checks that the last record gave this warning, and still kept the gate's result and the cost.
recorded() {
    grep -q "$2" said || fail "$1: $(cat said)"
    same "$1" "$(loopdb show 1 --json | jq -c '[.gates[0].ok, .usage.cost_usd != null]')" '[false,true]'
    loopdb verify >/dev/null || fail "$1: the store does not verify"
}
TMPDIR=$scratch/spool loopdb record 1 "${usage[@]}" --gate 'test=seq 200000; false' >/dev/null 2>said
recorded "a log that outgrows TMPDIR" "only the end of test.log is kept"
loopdb record 1 "${usage[@]}" --gate 'test=seq 500000; false' >/dev/null 2>said
recorded "a log that outgrows the store's disk" "test.log is not kept"

answers() {
    for question in "history 1" "show 1" "block 1" "closure 1" export dump list stats "search 200000" verify "sql VALUES(1)"; do
        read -ra words <<<"$question"
        loopdb "${words[@]}" || echo "$question failed"
    done
}
answers >before
for out_of in blocks inodes; do
    mkdir disk/filler
    if [ $out_of = blocks ]; then cat /dev/zero >disk/filler/zeros; else touch disk/filler/{1..64}; fi 2>/dev/null && fail "the disk has room"
    TMPDIR=$scratch/disk answers | diff before - || fail "the answers differ with no $out_of"
    loopdb record 1 --gate-result test=fail 2>said && fail "a record succeeded with no $out_of"
    grep -q 'hint: ' said || fail "$(cat said)"
    rm -r disk/filler
    same "the store after having no $out_of" "$(loopdb verify --json | jq .ticks)" 2
done
