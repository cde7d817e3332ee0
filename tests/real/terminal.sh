#!/usr/bin/env bash
# Checks on a real terminal that a person sees progress and can answer `loopdb accept`, and that a gate that asks the
# terminal a question does not hang.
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

# `accept` shows each open reason and asks. tmux plays the person, since it can wait for a question before it answers.
git init --quiet --initial-branch main reviewed
cd reviewed
git config user.name Ada
git commit --quiet --allow-empty --message Start
git switch --quiet --create work
for name in refund ship tax; do
    printf 'def %s(order):\n    raise NotImplementedError\n' $name >$name.py
done
git add --all
git commit --quiet --message 'Add three stubs'
echo '{"gates": [{"id": "test", "run": "true"}], "audit": {"probes": 0}}' >../loop.json
loopdb --config ../loop.json audit --base main >/dev/null || [ $? = 1 ]

person() { tmux -S "$scratch/tmux" -f /dev/null "$@"; }
trap 'person kill-server 2>/dev/null; rm -rf "$scratch"' EXIT

# sees TEXT waits until the screen shows it.
sees() {
    for _ in {1..300}; do
        person capture-pane -p -J | grep -qF -- "$1" && return
        sleep 0.1
    done
    fail "the terminal did not show: $1; it shows: $(person capture-pane -p)"
}

# answers TEXT KEY... types the keys once the screen shows the text.
answers() {
    sees "$1"
    person send-keys "${@:2}"
}

# begin_accept runs the command on a clean screen, which stays after it has ended.
begin_accept() {
    person respawn-pane -k -c "$PWD" "trap : INT; env --default-signal loopdb accept; echo \"exit \$?\"; sleep 60"
}

accepted() { loopdb history --json | jq -c '[.acceptances[] | [.path, .by, .why]]'; }

person new-session -d -x 80 -y 60 'sleep 60'
begin_accept
answers 'Accept it?' y Enter
answers 'Why?' 'Not kept.' Enter
answers 'Reason 2 of 3' C-c
sees 'exit 130'
same 'Ctrl-C records nothing' "$(accepted)" '[]'

begin_accept
sees 'raise NotImplementedError'
answers 'Accept it?' maybe Enter y Enter
answers 'Why?' Enter
answers 'the explanation is blank' 'It comes later.' Enter
answers 'Reason 2 of 3' n Enter
answers 'Reason 3 of 3' y Enter
answers 'Enter repeats' Enter
sees '1 reason is still open'
sees 'exit 0'
same 'the answers are recorded' "$(accepted)" '[["refund.py","Ada","It comes later."],["tax.py","Ada","It comes later."]]'

begin_accept
answers 'Reason 1 of 1' C-d
sees 'exit 0'
same 'the end of the input accepts nothing' "$(accepted | jq length)" 2
