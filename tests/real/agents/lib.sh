# shellcheck shell=bash
# The checks that run real agents source this file. It installs the agents, and defines `in_jail`.
# shellcheck source=../lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

claude=2.1.358 codex=0.177.3 gemini=0.72.0 opencode=1.19.5
agents=$project/target/agents-$claude-$codex-$gemini-$opencode
if [ ! -e "$agents/installed" ]; then
    npm install --prefix "$agents" --silent --no-audit --no-fund --ignore-scripts \
        "@anthropic-ai/claude-code@$claude" "@openai/codex@$codex" "@google/gemini-cli@$gemini" "opencode-ai@$opencode"
    touch "$agents/installed"
fi

# in_jail FUNCTION [ARGUMENT...] calls a function of the caller's in a new jail. There it has the caller's other
# functions and those of inside.sh, but no variable from outside.
in_jail() {
    local work
    work=$(mktemp -d "$scratch/jail.XXXXXX")
    {
        declare -f
        echo 'source /rig/inside.sh'
        printf '%q ' "$@"
    } >"$work/check.sh"
    timeout 300 bash "$project/tests/real/agents/jail.sh" "$agents" "$binary" "$work" </dev/null
}
