#!/usr/bin/env bash
# Kills loopdb at every system call that writes, and fills the disk from every such call on, SQLite's own included.

# A killed process loses the same on any file system, and thousands of syncs to a disk would take minutes.
[ ! -w /dev/shm ] || export TMPDIR=/dev/shm
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

strace -o /dev/null true 2>/dev/null || { echo "skipped: strace is missing, or ptrace is not allowed here"; exit 0; }

writing='/^(write|pwrite64|copy_file_range|fsync|fdatasync|ftruncate|(open|mkdir|unlink|rename)(at2?)?|rmdir|f?chmod(at)?)$'
record=(record 1 --store work/store --config work/loop.json --gates report.json --attach small --attach large)
echo '[{"gate": "test", "ok": false, "findings": ["one", "two"]}]' >report.json
echo small >small
seq 30000 >large

query() { sqlite3 -readonly work/store/ledger.db "$1"; }

# Has verify check every row and kept file, and then prints each tick with the state of its evidence.
state() {
    [ -e work/store/ledger.db ] || return 0
    loopdb verify --store work/store >&2 || return 1
    query "SELECT group_concat(tick || ' ' || evidence, ', ') FROM v_ticks"
}

restore() { rm -rf work && cp -a saved work; }

# enumerate WHAT UNPRUNED ARGUMENTS... runs loopdb with each fault at each system call that writes. UNPRUNED is the
# state that a record leaves if its tick was stored and its pruning failed.
enumerate() {
    local what=$1 unpruned=$2 before after found points point fault code
    shift 2
    rm -rf saved && cp -a work saved
    before=$(state 2>log)
    strace -f -o trace -e trace="$writing" loopdb "$@" >/dev/null
    after=$(state 2>log)
    [ "$before" != "$after" ] || fail "$what changes nothing"
    # strace counts each thread's calls apart.
    points=$(awk -F'[ (]+' '$2 ~ /^[a-z]/ { n = ++seen[$1, $2]; if ($2 !~ /^open/ || /O_CREAT|O_TMPFILE/) print $2 ":" n }' trace | sort -u)
    for point in $points; do
        for fault in "signal=KILL:when=${point#*:}" "error=ENOSPC:when=${point#*:}+"; do
            restore
            fault=${point%:*}:$fault
            code=$(exec 2>log; strace -f -o trace -e trace="$writing" -e inject="$fault" loopdb "$@" >/dev/null; echo $?)
            grep -qE 'INJECTED|killed by SIGKILL' trace || fail "$what, $fault: nothing was injected"
            found=$(state 2>>log) || fail "$what, $fault: $(cat log)"
            case $code,$found in
                0,"$after" | 0,"$unpruned" | 4,"$before" | 137,"$before" | 137,"$after") ;;
                # A commit whose sync failed may have reached the disk all the same.
                4,"$after") [[ $fault == f*sync:* ]] || fail "$what, $fault: refused, but written: $(cat log)" ;;
                *) fail "$what, $fault: exit $code left '$found': $(cat log)" ;;
            esac
            loopdb record 1 --store work/store --gate-result test=fail >/dev/null 2>log || echo "exit $?" >>log
            [ ! -s log ] || fail "$what, $fault: the next record said $(cat log)"
            [ "$(find work -path 'work/store/outputs/*' -type f | wc -l)" = "$(query 'SELECT count(*) FROM files WHERE kept')" ] ||
                fail "$what, $fault: the files on the disk are not the kept ones"
        done
    done
    echo "ok: $what, killed and out of space at each of $(wc -w <<<"$points") calls"
    restore
}

mkdir work
echo '{"outputs": {"retention": 2}}' >work/loop.json
enumerate "the first record" none "${record[@]}"
loopdb "${record[@]}" >/dev/null
loopdb "${record[@]}" >/dev/null
enumerate "a record that prunes" "1 kept, 2 kept, 3 kept" "${record[@]}"
enumerate "prune" none prune --store work/store --retention 1
