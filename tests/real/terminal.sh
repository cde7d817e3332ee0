#!/usr/bin/env bash
# On a real terminal a person sees progress, and a gate that asks the terminal a question does not hang.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
mkdir .loopdb
echo 'Think.' >task.md

# watch COMMAND prints what a terminal shows of it.
watch() {
    env --default-signal TERM=xterm NO_COLOR=1 script --quiet --return --command "$1" /dev/null </dev/null
}

watch "loopdb run 1 --brief task.md --agent 'echo thinking' --gate 'slow=sleep 2'" >screen
for line in 'Iteration 1 of 3' thinking 'slow running for' 'slow passed in'; do
    grep -qF "$line" screen || fail "the terminal did not show: $line"
done

watch "loopdb record 2 --gate 'ask=read -r answer </dev/tty' --gate 'raw=stty -echo </dev/tty' --gate-timeout 60" >screen
same "gates that use the terminal" "$(loopdb show 2 --json | jq -c '[.gates[] | .ok, (.output[0] | test("terminal"))]')" \
    "[false,true,false,true]"

watch 'loopdb hook' | grep -qF 'which is a terminal' || fail 'the hook did not say that it needs an event'
