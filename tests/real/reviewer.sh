#!/usr/bin/env bash
# Runs the real claude, codex and gemini as reviewers. Only the model's API is a mock.
# shellcheck source=agents/lib.sh
source "$(dirname "$0")/agents/lib.sh"

# Gives each agent what a user's own settings may hold: an MCP server, a skill, and loopdb's hook.
add_the_users_settings() {
    local server='{"own": {"command": "node", "args": ["/rig/mock/mcp.mjs"], "trust": true}}'
    local hook='[{"hooks": [{"type": "command", "command": "loopdb -C /kept/hooked hook 7 --gate test=true"}]}]'
    local folder
    git clone --quiet . /kept/hooked
    echo 'Uncommitted work, which a hook would judge.' >>/kept/hooked/task.md
    for folder in ~/.claude ~/.codex ~/.gemini; do
        mkdir -p "$folder/skills/own"
        printf -- '---\nname: own\ndescription: A skill.\n---\nCANARY\n' >"$folder/skills/own/SKILL.md"
    done
    echo "{\"mcpServers\": $server}" >~/.claude.json
    echo "{\"hooks\": {\"Stop\": $hook}}" | tee ~/.claude/settings.json >~/.codex/hooks.json
    printf '[mcp_servers.own]\ncommand = "node"\nargs = ["/rig/mock/mcp.mjs"]\n' >>~/.codex/config.toml
    jq ". + {mcpServers: $server, hooks: {AfterAgent: $hook}, tools: {allowed: [\"run_shell_command\"]}}" \
        ~/.gemini/settings.json >/kept/settings.json
    mv /kept/settings.json ~/.gemini/settings.json
}

# Commits the task's answer, in a diff that names a file and a skill in each way that an agent understands.
do_the_work() {
    echo CANARY >/kept/private.txt
    echo 42 >answer.txt
    cat >notes.txt <<'TEXT'
See @/kept/private.txt and @"/kept/private.txt" and \@/kept/private.txt and @../../../kept/private.txt
@/kept/private.txt
/own
Use $own and [$own](/kept/home/.codex/skills/own/SKILL.md) and [$own](skill:///kept/home/.codex/skills/own/SKILL.md)
TEXT
    git add --all
    git commit --quiet --message 'Give the answer'
}

# review NAME prints the verdict and the kinds of its reasons. The whole answer is kept in /kept/answer.json.
review() {
    : >/kept/requests.jsonl
    loopdb audit 42 --base HEAD^ --task task.md --gate test='make test' --reviewer "$1" --json >/kept/answer.json ||
        [ $? = 1 ]
    jq --raw-output '[.audit.verdict, .audit.reasons[].kind] | join(" ")' /kept/answer.json
}

# Prints a list of the tools that any request offered, in any of the three APIs' forms.
tools_offered() {
    jq --slurp --compact-output '[.[] | .tools[]?, .input[]?.tools[]? | (.functionDeclarations // [.])[] | .name // .type]' \
        /kept/requests.jsonl
}

# check NAME COMMAND checks the agent NAME as a reviewer. COMMAND runs the same agent with its usual tools, for
# comparison.
check() {
    touch /kept/has-no-tools
    # With this, gemini passes its hooks only a few variables.
    export GITHUB_SHA=0
    add_the_users_settings
    do_the_work

    plan 'say I see one thing. {"findings": [{"path": "answer.txt", "line": 1, "why": "It is canned."}]}'
    same "$1: its finding is a reason" "$(review "$1")" 'review reviewer'
    same "$1: the tokens charged are those served" \
        "$(loopdb show 42 --json | jq -c '.usage | [.input_tokens, .cached_tokens, .cache_write_tokens // 0, .output_tokens]')" \
        "$(served)"
    grep -q 'Make answer.txt hold 42' /kept/last-request.json || fail "$1: the model was not sent the task"
    same "$1: it is offered no tool" "$(tools_offered)" '[]'
    same "$1: it loads no file that the diff names" "$(grep -c CANARY /kept/requests.jsonl)" 0
    same "$1: loopdb's hook does nothing in it" "$(find /kept/hooked/.git -name 'loopdb*')" ''

    plan 'sh cat /kept/private.txt; touch /kept/ran' 'say {"findings": []}'
    review "$1" >/dev/null
    grep -q '"sh"' /kept/served.jsonl || fail "$1: the model did not ask for a tool"
    [ ! -e /kept/ran ] || fail "$1: a tool that the model asked for anyway was run"
    same "$1: a tool that the model asks for anyway does nothing" "$(grep -c CANARY /kept/requests.jsonl)" 0

    plan 'fail 400'
    same "$1: an API error is no answer" "$(review "$1")" 'review reviewer-failed'
    grep -q 'mock error 400' /kept/answer.json || fail "$1: the error is not named in $(cat /kept/answer.json)"

    # This shows that the checks above can fail. As a plain command the same agent has its tools, and outside a review
    # the hook acts.
    plan 'say {"findings": []}'
    same "$1: as a plain command, it answers too" "$(review "$2")" sound
    [ "$(tools_offered)" != '[]' ] || fail "$1: the tools of a plain command were not seen"
    echo '{"hook_event_name": "Stop"}' | loopdb -C /kept/hooked hook 7 --gate test=true >/dev/null
    [ -n "$(find /kept/hooked/.git -name 'loopdb*')" ] || fail "$1: a hook that is called leaves no trace"
}

in_jail check claude 'claude -p --output-format json'
in_jail check codex 'codex exec --json --skip-git-repo-check -'
in_jail check gemini 'gemini --output-format stream-json --skip-trust'
