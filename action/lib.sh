# shellcheck shell=bash
# Shared by the steps of action.yml. They need git, jq and curl, and keep to bash 3.2, which macOS has.
set -euo pipefail

# A message must hold no text that the pull request's author chose, such as a title or a branch's name.
fail() {
    echo "::error title=loopdb::$1"
    exit 1
}

warn() {
    echo "::warning title=loopdb::$1"
}

# output NAME VALUE
output() {
    echo "$1=$2" >>"$GITHUB_OUTPUT"
}

# event FILTER prints a field of the event that started the workflow, and fails if there is none.
event() {
    jq --exit-status --raw-output "$1" "$GITHUB_EVENT_PATH"
}
