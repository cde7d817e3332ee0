#!/usr/bin/env bash
# Checks `--wait-on-limit` with real agents that get HTTP 429 in the middle of a run. Only the model's API is a mock.
# shellcheck source=agents/lib.sh
source "$(dirname "$0")/agents/lib.sh"

is_waiting() {
    loopdb status 42 --json | jq --exit-status '.runs[0] | .state == "running" and .phase == "waiting"' >/dev/null
}

# waits_it_out NAME AGENT runs a loop that meets the limit in its second and last iteration, after the model has edited
# a file.
waits_it_out() {
    # Each agent would first retry by itself, for minutes.
    export CLAUDE_CODE_MAX_RETRIES=0
    jq '.general.maxAttempts = 1' ~/.gemini/settings.json >/kept/settings.json
    mv /kept/settings.json ~/.gemini/settings.json

    plan 'edit 40' say 'edit 42' 'fail 429' say
    loopdb run 42 --brief task.md --gate test='make test' --auto-commit --max-iterations 2 --wait-on-limit 1m \
        --agent "$2" --json >/kept/answer.json 2>/kept/warnings &
    wait_for is_waiting
    wait $! || fail "$1: $(cat /kept/warnings /kept/answer.json)"

    loopdb history 42 --json | jq '.runs[0]' >/kept/run.json
    same "$1: the limit spends no iteration" "$(jq -c '[.status, (.ticks[] | .iteration // .step)]' /kept/run.json)" \
        '["done",1,"limit-reached",2]'
    grep -q 'HTTP 429.*waiting 5.0 s' /kept/warnings || fail "$1: $(cat /kept/warnings)"
    same "$1: it waited" "$(jq '[.ticks[].recorded_at | fromdate] | .[2] - .[1] >= 5' /kept/run.json)" true
    same "$1: the work from before the limit is committed" "$(git show HEAD:answer.txt)" 42
    loopdb verify 42 --require-green >/dev/null || fail "$1: the merge gate refuses the commit"
}

# Only claude reports the usage of a call that fails.
check_claude() {
    waits_it_out "$@"
    same 'claude: the call that met the limit is charged' \
        "$(jq -c '[.usage.output_tokens, .ticks[1].usage.cost_usd > 0]' /kept/run.json)" "[$(served | jq last),true]"
}

in_jail check_claude claude 'claude -p --output-format json --permission-mode acceptEdits'
in_jail waits_it_out codex 'codex exec --json --sandbox workspace-write'
in_jail waits_it_out gemini 'gemini --output-format json --approval-mode auto_edit --skip-trust'
