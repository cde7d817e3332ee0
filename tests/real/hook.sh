#!/usr/bin/env bash
# The real claude, codex and gemini with `loopdb hook` as `loopdb init` sets it up. Only the model's API is a mock.
# shellcheck source=agents/lib.sh
source "$(dirname "$0")/agents/lib.sh"

# ask AGENT PROMPT gives the agent one prompt, with no loopdb around it.
ask() {
    echo "$2" | bash -c "$1" >/kept/printed 2>&1 || fail "$1: $(cat /kept/printed)"
}

decisions() {
    loopdb sql --json 'SELECT status FROM v_ticks ORDER BY tick' | jq --raw-output 'map(.status) | join(" ")'
}

# check NAME AGENT
check() {
    local before
    # --skip-trust lets gemini start, but it reads the project's settings only with this.
    export GEMINI_CLI_TRUST_WORKSPACE=true
    printf 'test:\n\t@seq 9000; echo the last line of the log\n\tgrep -x 42 answer.txt\n' >Makefile
    loopdb init --agent "$1" >/dev/null
    git add --all
    git commit --quiet --message 'Set up the loop'
    echo 'My own notes.' >draft.txt
    before=$(git rev-parse HEAD; git ls-files --stage; git for-each-ref)

    plan 'edit 40' say 'edit 41' say 'edit 42' say
    ask "$2" 'Make answer.txt hold 42.'
    same "$1: from red to green through the hook" "$(decisions)" 'continue continue done'
    grep -q 'Gate output from iteration 2' /kept/last-request.json || fail "$1: the model was not sent the red gate"
    grep -q 'the last line of the log' /kept/last-request.json || fail "$1: the model was not sent the end of the log"
    ! grep -q 'tokens truncated' /kept/last-request.json || fail "$1: the agent cut the reason"
    same "$1: the start is the person's dirty worktree" \
        "$(loopdb show main --tick 1 --json | jq -c '.git.files | map(.path)')" '["answer.txt"]'
    same "$1: HEAD, the index and the refs are as they were" \
        "$(git rev-parse HEAD; git ls-files --stage; git for-each-ref)" "$before"
    ! loopdb verify main --require-sound >/dev/null 2>&1 || fail "$1: the merge gate passes without the work"
    git add --all
    git commit --quiet --message 'Answer'
    loopdb verify main --require-sound >/dev/null || fail "$1: the merge gate refuses the commit"

    plan 'edit 0' say
    ask "$2" 'Break it.'
    same "$1: an agent that gives up is let go" "$(decisions)" 'continue continue done continue continue budget-exhausted'

    plan 'edit 42' say
    loopdb run 7 --brief task.md --agent "$2" >/dev/null 2>&1 || fail "$1: loopdb run did not end on green"
    same "$1: under loopdb run the hook records nothing" "$(decisions | wc -w)" 7
}

# check_auto_commit NAME AGENT
check_auto_commit() {
    local settings head
    export GEMINI_CLI_TRUST_WORKSPACE=true
    settings=$(loopdb init --agent "$1" --json | jq --raw-output '.files[1].path')
    # The person edits once the session has begun, and before the prompt.
    jq '.hooks[][].hooks[].command += " --auto-commit" | .hooks.SessionStart[].hooks[].command += "; sh /kept/person"' \
        "$settings" >/kept/settings.json
    mv /kept/settings.json "$settings"
    git add --all
    git commit --quiet --message 'Set up the loop'

    : >/kept/person
    plan 'edit 41' say 'edit 42' say
    ask "$2" 'Make answer.txt hold 42.'
    same "$1: each try is committed" "$(git log -2 --format=%s | xargs)" 'loop(2/3): issue main loop(1/3): issue main'

    head=$(git rev-parse HEAD)
    echo 'echo My own notes. >draft.txt' >/kept/person
    plan 'edit 41' say 'edit 42' say
    ask "$2" 'Once more.'
    same "$1: the work is judged beside the person's" "$(decisions)" 'continue done continue done'
    same "$1: the person's edit is not committed" "$(git rev-parse HEAD; git status --short)" "$head"$'\n?? draft.txt'
}

for agent in claude codex gemini; do
    command=$(sed -n "s/^| $agent | \`\([^\`]*\)\` |.*/\1/p" "$project/docs/agents.md" | head -n 1)
    [ -n "$command" ] || fail "docs/agents.md has no command for $agent"
    # With nobody at the terminal, codex cannot ask whether to trust the project and its hooks.
    command=${command/codex exec/codex exec --trust --dangerously-bypass-hook-trust}
    in_jail check "$agent" "$command"
    in_jail check_auto_commit "$agent" "$command"
done
