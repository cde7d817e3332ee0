#!/usr/bin/env bash
# Finds someone with write access, other than the author, whose approval of the head commit still stands.
#
# It asks the API and not the event, so a job that is run again sees the reviews as they are now. If the API cannot
# be asked, nothing is accepted, and the audit goes on.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

reviews_on_a_page=100

# api PATH prints the answer for a path under the repository. The token goes by stdin, where `ps` does not show it.
api() {
    printf 'Authorization: Bearer %s\n' "$TOKEN" |
        curl --silent --show-error --fail --location --globoff --retry 3 --max-time 30 --header @- \
            --header 'Accept: application/vnd.github+json' --header 'X-GitHub-Api-Version: 2022-11-28' \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
}

# Prints every review, the oldest first.
all_reviews() {
    local number page=1 reviews length
    number=$(event .pull_request.number) || return 1
    while true; do
        reviews=$(api "pulls/$number/reviews?per_page=$reviews_on_a_page&page=$page") || return 1
        length=$(jq --exit-status 'arrays | length' <<<"$reviews") || return 1
        jq '.[]' <<<"$reviews"
        [ "$length" = "$reviews_on_a_page" ] || return 0
        page=$((page + 1))
    done
}

accept_nothing() {
    warn "$1, so no approval counts. Give the job the permission pull-requests: read, or run it again."
    exit 0
}

reviews=$(all_reviews) || accept_nothing 'The reviews could not be read'
verdicts=$(jq --slurp --raw-output --from-file "$(dirname "$0")/standing-reviews.jq" \
    --arg author "$(event .pull_request.user.login)" --arg head "$(event .pull_request.head.sha)" <<<"$reviews")

# The newest review by someone with write access decides. A review's author_association does not show that access, since
# a MEMBER or a COLLABORATOR may only be able to read.
while read -r state login; do
    [ -n "$login" ] || continue
    access=$(api "collaborators/$login/permission" | jq --exit-status --raw-output .permission) ||
        accept_nothing "The access of $login could not be read"
    # GitHub gives the role maintain as write, and triage as read.
    if [ "$access" != admin ] && [ "$access" != write ]; then
        echo "The review by $login does not count, since that account has no write access."
    elif [ "$state" = CHANGES_REQUESTED ]; then
        echo "$login has requested changes since the last approval, so nothing is accepted."
        exit 0
    else
        echo "$login has approved the head commit."
        output login "$login"
        exit 0
    fi
done <<<"$verdicts"
echo 'Nobody with write access, other than the author, has approved the head commit.'
