# shellcheck shell=bash
# The steps of action.yml share these functions. The steps need git, jq and curl, and must work in bash 3.2, which is
# the version that macOS has.
set -euo pipefail

# fail MESSAGE ends the step with an error. The message must hold no text that the pull request's author chose, such as
# a title or a branch's name, since the runner could read that as a command.
fail() {
    echo "::error title=loopdb::$1"
    exit 1
}

warn() {
    echo "::warning title=loopdb::$1"
}

# output NAME VALUE sets an output of the step.
output() {
    echo "$1=$2" >>"$GITHUB_OUTPUT"
}

# event FILTER prints a field of the event that started the workflow, and fails if there is none.
event() {
    jq --exit-status --raw-output "$1" "$GITHUB_EVENT_PATH"
}
