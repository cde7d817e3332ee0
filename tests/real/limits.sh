#!/usr/bin/env bash
# Checks that input over a limit is refused within 2 s of CPU time and 200 MiB of memory, and that streamed input needs
# far less memory than its size.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

export LOOPDB_STORE=$scratch/store
mib=$((1 << 20))
red=(record 1 --gate-result test=fail)

# within SECONDS MIB ARGUMENTS... runs loopdb with these limits on its CPU time and its memory.
within() (
    ulimit -t "$1" -d $(($2 * 1024))
    exec loopdb "${@:3}"
)

# refused LIMIT ARGUMENTS... checks that loopdb exits with 2 and that its error has the words LIMIT.
refused() {
    local code=0
    within 2 200 "${@:2}" >/dev/null 2>said || code=$?
    [[ $code = 2 && $(<said) == *"$1"* ]] || fail "${*:2}: exit $code: $(head -c 500 said)"
    echo "ok: $1 (${*:2})"
}

# repeat TEXT BYTES prints lines of TEXT, up to this many bytes.
repeat() { (set +o pipefail; yes -- "$1" | head -c "$2"); }
endless() { yes 'a line of a log that is as long as most of them are'; }

truncate -s 1G huge
refused "64 MiB for a gate report" record 1 --gates huge
refused "64 MiB for a gate report" record 1 --gates - < <(endless)
refused "4 MiB for a config" "${red[@]}" --config /dev/zero
refused "4 MiB for a task file" "${red[@]}" --loop --brief /dev/zero
refused "64 MiB for one line" import - </dev/zero
refused "256 MiB for an attachment" "${red[@]}" --attach huge
refused "256 MiB for an attachment" "${red[@]}" --attach /dev/stdin < <(endless)
refused "256 MiB for a JUnit file" "${red[@]}" --junit test=huge
refused "256 MiB for an agent" "${red[@]}" --usage - < <(endless)

{ echo '['; repeat '{"gate":"test"},' $((17 * 3500000)); echo '{}]'; } >gates.json
refused "10,000 gates" record 1 --gates gates.json
repeat '[' $((60 * mib)) >deep.json
refused "100 for nesting" record 1 --gates deep.json

{ echo 'a0: &a0 x'; for n in $(seq 12); do echo "a$n: &a$n [$(repeat "*a$((n - 1))" 1000 | head -9 | paste -sd,)]"; done; } >nested.yaml
refused "over a limit" "${red[@]}" --project nested.yaml
{ echo "a: &a $(repeat x $((2 * mib)) | tr '\n' x)"; echo 'b:'; repeat '- *a' 50000; } >wide.yaml
refused "over a limit" "${red[@]}" --project wide.yaml
[ ! -e store ] || fail "a refusal made a store"

within 60 64 "${red[@]}" --attach /dev/stdin < <(endless | head -c $((256 * mib))) >/dev/null
same "an attachment at the limit" "$(loopdb show 1 --json | jq '.files[0].bytes')" $((256 * mib))

within 60 64 record 2 --gate 'test=echo first; yes a line of a log | head -c 300000000; echo last' >/dev/null 2>&1
log=store/outputs/2/tick1-test.log
[ "$(wc -c <$log)" -le $((64 * mib)) ] || fail "the log is over 64 MiB"
same "the ends of a 300 MB log" "$(head -1 $log) $(tail -1 $log)" "first last"
same "its stated size" "$(grep -c 'of 300000011 bytes left out' $log)" 1

# Each of these looks like the start of a secret every few bytes. If redaction took quadratic time, this would take
# hours.
for text in token: 'token="' secret=x. 'bearer ' ://a:@ eyJaaaaaa sk- '-----BEGIN PRIVATE KEY-----' $'\e]'; do
    repeat "$text" $((4 * mib)) | tr -d '\n' >hostile
    within 20 200 "${red[@]}" --attach hostile >/dev/null || fail "4 MiB of ${text@Q} is too much"
done
echo "ok: text that looks like the start of a secret all along"
