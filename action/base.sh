#!/usr/bin/env bash
# Finds the commit to audit the checkout against, and fetches the history that a shallow checkout lacks.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# The checkout may have kept no credentials, so the token is given to this one call, and is written nowhere.
fetch() {
    local header=http.$GITHUB_SERVER_URL/.extraheader credentials
    credentials=$(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')
    # The empty value drops the header that the checkout may have kept, since the server refuses two.
    GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$header GIT_CONFIG_VALUE_0='' \
        GIT_CONFIG_KEY_1=$header GIT_CONFIG_VALUE_1="Authorization: Basic $credentials" GIT_TERMINAL_PROMPT=0 \
        git fetch --quiet --no-tags --no-recurse-submodules "$@" ||
        fail 'The history could not be fetched. Give the job the permission contents: read.'
}

checked_out=$(git rev-parse --verify --quiet HEAD) ||
    fail 'There is no checkout here. Put actions/checkout before this Action.'
head=$(event .pull_request.head.sha)
is_shallow=$(git rev-parse --is-shallow-repository)

# A shallow clone hides a commit's parents from every command but this one.
parents=$(git cat-file commit HEAD | sed -n -e '/^$/q' -e 's/^parent //p' | tr '\n' ' ')
read -r first_parent second_parent _ <<<"$parents"

if [ "$checked_out" = "$head" ]; then
    # The workflow checked out the branch itself. Only the whole history shows for sure where that left its base.
    base=$(event .pull_request.base.sha)
    if [ "$is_shallow" = true ]; then
        fetch --unshallow origin "$base" "$head"
    elif ! git cat-file -e "$base" 2>/dev/null; then
        fetch origin "$base"
    fi
elif [ "$second_parent" = "$head" ]; then
    # This is GitHub's merge of the branch into its base. The event's own base.sha may be older than the merge's.
    base=$first_parent
    # The audit needs only the parents. The commits behind them give a reviewer its task.
    [ "$is_shallow" = false ] || fetch --deepen=50 origin "$checked_out"
else
    fail "The checkout is neither the pull request's head, $head, nor a merge of it. Leave out the ref of actions/checkout."
fi
output commit "$base"
