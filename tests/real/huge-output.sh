#!/usr/bin/env bash
# Checks that a gate or an agent that prints 1 GB with no newline is recorded in under 100 MiB of memory, with its
# secrets redacted.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
mkdir .loopdb
echo 'Print a lot.' >task.md
cat >flood.sh <<'END'
printf '%s' "$1"
head -c 1000000000 /dev/zero | tr '\0' x
printf ' ghp_%036d the end' 7
END

# within_100_mib WHAT ARGUMENT... runs loopdb. The shell's `times` has no memory figure, so Python reads it.
within_100_mib() {
    local kib
    kib=$(python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' loopdb "${@:2}")
    [ "$kib" -lt $((100 * 1024)) ] || fail "$1 took $((kib / 1024)) MiB"
    echo "ok: $1 took $((kib / 1024)) MiB and $SECONDS s"
    SECONDS=0
}

within_100_mib "a gate's 1 GB" record 1 --gate 't=sh flood.sh; false'
# The output begins like a JSON object, so the reader of usage keeps as much of it as its limit allows.
within_100_mib "an agent's 1 GB" run 2 --brief task.md --gate t=true --agent 'sh flood.sh {'
# Each test has a name of its own, and half of them fail.
cat >tests.sh <<'END'
echo 'TAP version 13'
seq 5000000 | sed 's/.*/ok & - a test with a name of some length, number &/; 1~2s/^/not /'
END
within_100_mib "five million tests" record 3 --gate 't=sh tests.sh; echo 1..5000000; false'
same "their failures" "$(loopdb show 3 --json | jq .gates[0].tests.failed)" 2500000

ending='x [REDACTED:github-token] the end'
for log in .loopdb/outputs/1/tick1-t.log .loopdb/outputs/2/tick1-agent.log; do
    same "the end of $log" "$(tail -c ${#ending} "$log")" "$ending"
    [ "$(wc -c <"$log")" -le $((65 * 1024 * 1024)) ] || fail "$log is over its cap"
done
same "the end of the gate's output" "$(loopdb show 1 --json | jq -r ".gates[0].output[-1][-${#ending}:]")" "$ending"
loopdb verify
