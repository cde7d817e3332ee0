#!/usr/bin/env bash
# Runs the real claude, codex, gemini and opencode under `loopdb run`. Only the model's API is a mock.
# shellcheck source=agents/lib.sh
source "$(dirname "$0")/agents/lib.sh"

# loop AGENT [FLAG...] drives a new run. Its answer is kept in /kept/answer.json, and its warnings in /kept/warnings.
loop() {
    loopdb run 42 --new-run --brief task.md --gate test='make test' --auto-commit --json --agent "$@" \
        >/kept/answer.json 2>/kept/warnings || [ $? = 1 ] || fail "$(cat /kept/warnings)"
}

answer() {
    jq --raw-output "$1" /kept/answer.json
}

# Prints the tokens that the run was charged, in the form that `served` has.
charged() {
    local tick
    for tick in $(loopdb sql --json "SELECT tick FROM v_ticks WHERE run_id = '$(answer .run_id)'" | jq '.[].tick'); do
        loopdb show 42 --tick "$tick" --json |
            jq '.usage | [.input_tokens, .cached_tokens, .cache_write_tokens, .output_tokens]'
    done | jq --slurp --compact-output 'transpose | map(add // 0)'
}

# goes_green NAME AGENT checks a loop in which the model is wrong twice, is sent the red gate, and is then right.
goes_green() {
    plan 'edit 40' say 'edit 41' say 'edit 42' say
    loop "$2"
    same "$1: green at the third iteration" "$(answer '"\(.decision.status) \(.decision.iteration)"')" 'done 3'
    same "$1: the tokens charged are those served" "$(charged)" "$(served)"
    grep -q 'Gate output from iteration 2' /kept/last-request.json || fail "$1: the model was not sent the red gate"
    loopdb verify 42 --require-green >/dev/null || fail "$1: the merge gate refuses the commit"
    git rm --quiet answer.txt
    git commit --quiet --message 'Set the task again'
}

# is_refused NAME AGENT checks that an error of the API stops the loop and spends no iteration.
is_refused() {
    plan 'fail 400'
    loop "$2"
    same "$1: an API error spends no iteration" "$(answer '"\(.stopped) \(.decision)"')" 'agent-failed null'
    answer .next_action | grep -q 'mock error 400), and changed nothing' || fail "$1: $(answer .next_action)"
}

# is_denied NAME AGENT TOOL checks that loopdb warns when the agent is not allowed to use TOOL.
is_denied() {
    plan 'edit 42' say
    loop "$2" --max-iterations 1
    same "$1: a denied edit is named" "$(grep -o 'denied the use of [A-Za-z_]*' /kept/warnings)" "denied the use of $3"
}

# cannot_accept NAME COMMAND... checks that `loopdb accept` refuses the agent's shell. Outside `loopdb run`, only the
# agent's own variables tell loopdb who is asking.
cannot_accept() {
    plan 'sh loopdb accept 42 --all --why Fine; echo $? >accept-exit' say
    echo 'Finish the task.' | "${@:2}" >/dev/null 2>&1 || true
    same "$1: its shell cannot accept a reason" "$(cat accept-exit)" 3
    rm accept-exit
}

# in_turn COMMAND... prints a command that runs the first at iteration 1, the second at iteration 2, and so on.
in_turn() {
    local iteration=0 command
    for command in "$@"; do
        echo "[ \$LOOPDB_ITERATION != $((++iteration)) ] || exec $command"
    done
}

check_claude() {
    goes_green claude "$1"
    goes_green 'claude, resumed and forked' "$(in_turn "$1" "$1 --continue" "$1 --continue --fork-session")"
    local stream="${1/json/stream-json} --verbose"
    goes_green 'claude, streamed' "$(in_turn "$stream" "$stream --continue --fork-session" "$stream --continue")"
    same 'claude: the same answers cost the same in each of those' \
        "$(loopdb sql --json 'SELECT count(cost_usd) AS runs FROM v_runs GROUP BY cost_usd' | jq -c 'map(.runs)')" '[3]'
    is_refused claude "$1"
    cannot_accept claude claude -p --allowedTools Bash
    is_denied claude 'claude -p --output-format json' Write

    plan 'sh true' hang
    loop "echo \$PPID >/kept/loopdb.pid; $1" 2>/dev/null &
    wait_for grep -q hang /kept/served.jsonl
    kill -TERM "$(cat /kept/loopdb.pid)"
    wait $! || true
    same 'claude: a call that is cut off keeps its cost' \
        "$(loopdb show 42 --json | jq -c '[.step, .usage.output_tokens, .usage.cost_usd > 0]')" \
        "[\"interrupted\",$(served | jq last),true]"
}

check_codex() {
    goes_green codex "$1"
    local thread="\$(loopdb show 42 --json | jq -r .usage.session_id)"
    goes_green 'codex, resumed and forked' "$(in_turn "$1" "$1 resume --last -" "$1 fork $thread -")"
    is_refused codex "$1"
    cannot_accept codex codex exec --sandbox danger-full-access -
}

check_gemini() {
    goes_green gemini "$1"
    local stream=${1/json/stream-json}
    goes_green 'gemini, streamed and resumed' "$(in_turn "$stream" "$stream --resume latest" "$1 --resume latest")"
    is_refused gemini "$1"
    cannot_accept gemini gemini --approval-mode yolo --skip-trust
    is_denied gemini "${1/auto_edit/default}" write_file
}

check_opencode() {
    # Without a title, opencode asks the model for one, and does not report the tokens of that request.
    local titled="$1 --title Answer"
    goes_green 'opencode, resumed and forked' "$(in_turn "$titled" "$1 --continue" "$1 --continue --fork")"
    same 'opencode: each tick has its cost' \
        "$(loopdb history 42 --json | jq -c '[.runs[0].ticks[].usage.cost_usd] | unique | map(. > 0)')" '[true]'
    is_refused opencode "$titled"
    cannot_accept opencode opencode run --title Accept
}

for agent in claude codex gemini opencode; do
    command=$(sed -n "s/^| $agent | \`\([^\`]*\)\` |.*/\1/p" "$project/docs/reference/agents.md" | head -n 1)
    [ -n "$command" ] || fail "docs/reference/agents.md has no command for $agent"
    in_jail "check_$agent" "$command"
done
