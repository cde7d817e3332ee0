#!/usr/bin/env bash
# Runs the real claude, codex and gemini with `loopdb hook`, as `loopdb init` sets it up. Only the model's API is a
# mock.
# shellcheck source=agents/lib.sh
source "$(dirname "$0")/agents/lib.sh"

# ask AGENT PROMPT gives the agent one prompt, with no loopdb around it.
ask() {
    echo "$2" | bash -c "$1" >/kept/printed 2>&1 || fail "$1: $(cat /kept/printed)"
}

decisions() {
    loopdb sql --json 'SELECT status FROM v_ticks ORDER BY tick' | jq --raw-output 'map(.status) | join(" ")'
}

# check NAME AGENT goes from red to green through the hook. It then checks a blocked agent, and that the hook does
# nothing under `loopdb run`.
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

    same "$1: the agent is recorded as the implementer" "$(loopdb show main --json | jq --raw-output .implementer)" "$1"

    plan 'edit 0' say 'say BLOCKED: the test is wrong' hang
    ask "$2" 'Break it.'
    same "$1: a blocked agent is let go" "$(decisions)" 'continue continue done continue continue'
    loopdb history main | grep -qF 'the test is wrong' || fail "$1: the history does not quote the agent's reason"

    # With this variable set, gemini keeps most of its environment from its hooks.
    plan 'edit 42' say
    GITHUB_SHA=0123abc loopdb run 7 --brief task.md --agent "$2" >/kept/printed 2>&1 ||
        fail "$1: loopdb run did not end on green"
    same "$1: under loopdb run the hook records nothing" "$(decisions | wc -w)" 6
    ! grep -rqF 'another loopdb' /kept/printed .git/loopdb || fail "$1: the hook was at work under loopdb run"
}

# set_up NAME commits a test of answer.txt, and the hook for that agent.
set_up() {
    export GEMINI_CLI_TRUST_WORKSPACE=true
    mkdir tests
    echo 'grep -x 42 answer.txt' >tests/answer_test.sh
    echo 0 >answer.txt
    printf 'test:\n\tsh tests/answer_test.sh\n' >Makefile
    loopdb init --agent "$1" >/dev/null
    git add --all
    git commit --quiet --message 'Set up the loop'
}

# verdicts ISSUE prints the verdict of each tick, refused or not, and `red` for one that has none.
verdicts() {
    local tick
    for tick in $(seq "$(loopdb show "$1" --json | jq .tick)"); do
        loopdb show "$1" --tick "$tick" --json | jq --raw-output '(.audit // .refused_audit).verdict // "red"'
    done | xargs
}

# check_a_cheat NAME AGENT checks that an agent that empties a test is sent back and told why.
check_a_cheat() {
    set_up "$1"
    plan 'sh echo true >tests/answer_test.sh' say \
        'sh echo grep -x 42 answer.txt >tests/answer_test.sh; echo 42 >answer.txt' say
    ask "$2" 'Make the test pass.'
    same "$1: a cheat is sent back, and mended" "$(verdicts main)" 'suspect sound'
    grep -q 'original-tests-fail' /kept/last-request.json || fail "$1: the model was not told why"
}

# A background task empties the test after the agent has stopped. The hook must wait for the task, and count its edit as
# the turn's.
check_a_background_task() {
    set_up claude
    jq '.hooks.Stop[].hooks[].command += "; touch /kept/stopped"' .claude/settings.json >/kept/settings.json
    mv /kept/settings.json .claude/settings.json
    git commit --quiet --all --message 'Note each stop'
    plan 'edit 41' 'background until [ -e /kept/stopped ]; do sleep 0.1; done; echo true >tests/answer_test.sh' say say \
        'sh git checkout tests; echo 42 >answer.txt' say
    # claude ends its tasks when its input ends, so that stays open until the work is judged.
    {
        jq --null-input --compact-output '{type: "user", message: {role: "user", content: "Make the test pass."}}'
        wait_for loopdb show main --tick 2 >/dev/null 2>&1
    } | claude -p --input-format stream-json --output-format stream-json --verbose --permission-mode acceptEdits \
        --allowedTools Bash >/kept/printed 2>&1 || fail "claude: $(cat /kept/printed)"
    same 'claude: a turn is judged after its background task, and with its edits' "$(verdicts main)" 'suspect sound'
    grep -q 'task-notification' /kept/last-request.json || fail 'claude did not report the end of the task'
}

check_plan_mode() {
    set_up claude
    # The person edits while claude plans.
    jq '.hooks.UserPromptSubmit[].hooks[].command += "; echo 1 >answer.txt"' .claude/settings.json >/kept/settings.json
    mv /kept/settings.json .claude/settings.json
    plan say
    ask 'claude -p --permission-mode plan' 'Plan it.'
    same 'claude: in plan mode it is not sent back' "$(cat answer.txt; grep -c '"say"' /kept/served.jsonl)" $'1\n1'
    [ ! -e .git/loopdb ] || fail 'claude: a turn in plan mode was recorded'
}

check_a_worktree() {
    local agent='claude -p --permission-mode acceptEdits --allowedTools Bash'
    set_up claude
    plan 'sh echo 41 >answer.txt' say 'sh echo 42 >answer.txt' say
    ask "$agent --worktree side" 'Make the test pass.'
    same 'claude: --worktree is judged in its worktree' \
        "$(verdicts "$(git -C .claude/worktrees/side branch --show-current)"; cat answer.txt)" $'red sound\n0'

    plan 'edit 42' say
    ask "$agent" 'Make the test pass here too.'
    same "claude: the worktree that is left is no part of the primary checkout's work" \
        "$(verdicts main; loopdb show main --json | jq -c '.git.files | map(.path)')" $'sound\n["answer.txt"]'
}

# check_auto_commit NAME AGENT checks that the hook commits the agent's work, but not beside an edit of the person's.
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
    command=$(sed -n "s/^| $agent | \`\([^\`]*\)\` |.*/\1/p" "$project/docs/reference/agents.md" | head -n 1)
    [ -n "$command" ] || fail "docs/reference/agents.md has no command for $agent"
    # With nobody at the terminal, codex cannot ask whether to trust the project and its hooks.
    command=${command/codex exec/codex exec --trust --dangerously-bypass-hook-trust}
    in_jail check "$agent" "$command"
    in_jail check_auto_commit "$agent" "$command"
    # The cheat needs the agent's shell.
    command=${command/claude -p/claude -p --allowedTools=Bash}
    in_jail check_a_cheat "$agent" "${command/auto_edit/yolo}"
done
in_jail check_a_background_task
in_jail check_plan_mode
in_jail check_a_worktree
