#!/usr/bin/env bash
# Checks stores that a real 1.0.0 wrote. It reads one without write access, and upgrades others with many writers at
# once, with kills, and on a full disk. LOOPDB_1_0 can name a binary of 1.0.0. Otherwise one is built from the git
# history.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

release=72327e3
if [ -z "${LOOPDB_1_0-}" ]; then
    source=$project/target/release-1.0.0
    mkdir -p "$source"
    git -C "$project" archive $release | tar -x -C "$source" || fail "commit $release is needed: fetch it, or set LOOPDB_1_0"
    # Under another name it can share the debug build's dependencies without replacing its binary.
    sed -i '/^\[\[bin\]\]/{n;s|.*|name = "loopdb-1-0"\npath = "src/main.rs"|}' "$source/Cargo.toml"
    (cd "$source" && cargo build --quiet --locked --target-dir "$project/target")
    LOOPDB_1_0=$project/target/debug/loopdb-1-0
fi
# The binaries are copied, so that another user can run them.
cp "$LOOPDB_1_0" old && cp "$binary" new && chmod a+rx . old new
old=$scratch/old

git init -q -b main work
cd work
export LOOPDB_STORE=$scratch/store
echo 'Make it pass.' >task.md
echo '{"gates": [{"id": "test", "run": "cat verdict; grep -q pass verdict"}]}' >loop.json
echo fail >verdict
git add -A && git commit -qm start
{
    echo '<testsuite>'
    for n in $(seq 200); do echo "<testcase name=\"case $n\"><failure>$(seq -s ' ' 170)</failure></testcase>"; done
    echo '</testsuite>'
} >../junit.xml
{
    "$old" record 1 --max-iterations 3 --brief task.md
    for _ in 1 2 3; do "$old" record 2 --gate-result test=fail --junit test=../junit.xml --attach task.md; done
    "$old" record 2 --gate-result test=pass --usage "$project/tests/fixtures/usage/claude.json"
    "$old" import "$project/tests/fixtures/keel/run-ledger.jsonl"
} >/dev/null
cp -a ../store ../saved
ticks=$("$old" verify --json | jq .ticks)
digests='SELECT issue, tick, digest FROM v_ticks ORDER BY 1, 2'
"$old" sql --csv "$digests" >../digests

restore() { rm -rf ../store && cp -a ../saved ../store; }
format() { loopdb info --json | jq .format_version; }
upgrade() { loopdb record 9 --gate-result test=fail >/dev/null; }
# state prints the format and how many ticks were added, once all are verified and no old digest has changed.
state() {
    local verified
    verified=$(loopdb verify --json) || fail "$verified"
    ! grep -vxFf <(loopdb sql --csv "$digests") ../digests >&2 || fail "those digests have changed"
    echo "format $(format), $(($(jq .ticks <<<"$verified") - ticks)) added"
}

# Every key and column of 1.0's answers must have its old value.
reader=("$scratch/new")
[ "$(id -u)" != 0 ] || reader=(setpriv --reuid 65534 --regid 65534 --clear-groups "$scratch/new")
# shellcheck disable=SC2016
as_before='def within($old): if ($old | type) == "object" then . as $new | $old | with_entries(.key as $k | .value |= (. as $v | $new[$k] | within($v)))
    elif ($old | type) == "array" then [to_entries[] | .key as $k | .value | within($old[$k])] else . end; within($old[0]) == $old[0]'
questions=("history 1" "history 2" "show 2 --tick 1" "block 1" "export 2" list stats "search case" verify)
for view in v_runs v_ticks v_gates v_tests; do questions+=("sql SELECT*FROM($view)"); done
set -f
for n in "${!questions[@]}"; do
    read -ra words <<<"${questions[n]}"
    "$old" -C .. "${words[@]}" --json >"../answer$n"
done
chmod -R a+rX,a-w ../store
for n in "${!questions[@]}"; do
    read -ra words <<<"${questions[n]}"
    same "read-only ${questions[n]}" "$("${reader[@]}" -C .. "${words[@]}" --json | jq --slurpfile old "../answer$n" "$as_before")" true
done
set +f
same "read-only verdict" "$("${reader[@]}" -C .. sql --json "SELECT verdict FROM v_runs WHERE issue = '2'" | jq -r '.[].verdict')" unaudited
chmod -R u+w ../store
cmp ../store/ledger.db ../saved/ledger.db || fail "reading changed the store"

restore
same "an open run's next iteration" "$(loopdb record 1 --brief task.md --json | jq -c '.decision | [.iteration, .status]')" '[2,"continue"]'
same "its budget" "$(loopdb record 1 --json | jq -r .decision.status)" budget-exhausted
same "the store after it" "$(state)" "format 3, 2 added"
"$old" history 1 2>../said && fail "1.0 read a newer store"
grep -q 'newer loopdb' ../said || fail "$(cat ../said)"
echo '{"outputs": {"max_bytes": 600000}}' >../small.json
loopdb prune --config ../small.json >/dev/null
same "max_bytes counts the pages of 1.0's rows" "$(loopdb sql --json 'SELECT count(*) AS n FROM v_tests WHERE message > ""' | jq '.[].n')" 200

restore
writers=()
for _ in $(seq 16); do
    loopdb record 4 --gate-result test=fail >/dev/null &
    writers+=($!)
done
for writer in "${writers[@]}"; do wait "$writer" || fail "one of sixteen writers failed"; done
same "sixteen writers" "$(state)" "format 3, 16 added"

strace -o /dev/null true 2>/dev/null || { echo "skipped the rest: strace is missing, or ptrace is not allowed here"; exit 0; }
restore
strace -o ../trace -e trace=pwrite64 loopdb prune --retention 0 >/dev/null
writes=$(grep -c '^pwrite64' ../trace)
for fault in signal=KILL error=ENOSPC; do
    for write in $(seq 1 $((writes / 12)) "$writes"); do
        restore
        (strace -o ../trace -e trace=pwrite64 -e inject="pwrite64:$fault:when=$write+" loopdb prune --retention 0 || true) &>/dev/null
        grep -qE 'INJECTED|killed by SIGKILL' ../trace || fail "$fault at write $write: nothing was injected"
        state
        [ "$(format)" = 3 ] || "$old" verify >/dev/null || fail "$fault at write $write: 1.0 cannot read what is left"
        upgrade
        [ "$(state)" = "format 3, 1 added" ] || fail "$fault at write $write: the next upgrade failed"
    done >../outcomes
    same "$fault during the upgrade" "$(sort -u ../outcomes | paste -sd ';')" "format 1, 0 added;format 3, 0 added"
done
