# shellcheck shell=bash
# This file is sourced inside the jail. It starts the mock API, points the agents at it, and leaves the caller in a new
# repository whose task is to make answer.txt hold 42.

port=8900
api=http://127.0.0.1:$port

export ANTHROPIC_BASE_URL=$api ANTHROPIC_API_KEY=made-up
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1

export MOCK_API_KEY=made-up
mkdir -p ~/.codex
cat >~/.codex/config.toml <<TOML
model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "$api/v1", env_key = "MOCK_API_KEY", wire_api = "responses" }
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { plugins = false, apps = false }
TOML

export GOOGLE_GEMINI_BASE_URL=$api GEMINI_API_KEY=made-up
mkdir -p ~/.gemini
cat >~/.gemini/settings.json <<JSON
{
  "security": { "auth": { "selectedType": "gemini-api-key" } },
  "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
  "privacy": { "usageStatisticsEnabled": false },
  "telemetry": { "enabled": false }
}
JSON

export OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1
export OPENCODE_DISABLE_DEFAULT_PLUGINS=1 OPENCODE_DISABLE_SHARE=1 npm_config_offline=true npm_config_registry=$api/npm/
mkdir -p ~/.config/opencode
cat >~/.config/opencode/opencode.json <<JSON
{
  "model": "anthropic/claude-sonnet-4-5",
  "provider": { "anthropic": { "options": { "baseURL": "$api/v1", "apiKey": "made-up" } } }
}
JSON

# The cloud libraries would otherwise look for a metadata server.
export METADATA_SERVER_DETECTION=none AWS_EC2_METADATA_DISABLED=true

# plan STEP... sets what the model does next, and forgets what was served. mock/server.mjs lists the steps.
plan() {
    printf '%s\n' "$@" >/kept/plan
    : >/kept/served.jsonl
}

# Prints the tokens served since `plan`: [uncached, cached, written to the cache, output].
served() {
    jq --slurp --compact-output '[.[].tokens | values] | [map(.input), map(.cached), map(.written), map(.output) | add // 0]' \
        /kept/served.jsonl
}

# wait_for COMMAND... waits up to a minute for it to succeed.
wait_for() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.1
    done
    fail "gave up waiting for: $*"
}

plan say
node /rig/mock/server.mjs $port /kept /kept/repository &
wait_for test -e /kept/listening

git config --global user.name Test
git config --global user.email test@example.com
git init --quiet --initial-branch main /kept/repository
cd /kept/repository || exit
echo 'Make answer.txt hold 42.' >task.md
printf 'test:\n\tgrep -x 42 answer.txt\n' >Makefile
git add --all
git commit --quiet --message 'Set the task'
