#!/usr/bin/env bash
# Decides whether the event is one to audit. Any event that is not known here fails, so that the check never passes
# for a pull request that it has not audited.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

for program in git jq curl; do
    command -v "$program" >/dev/null || fail "This Action needs $program, which the runner lacks."
done

case $GITHUB_EVENT_NAME in
pull_request | pull_request_review)
    output audits true
    ;;
pull_request_target)
    fail "An audit runs the pull request's code, and pull_request_target would give that code your secrets. Use pull_request."
    ;;
push)
    # What a pull request saves in the cache serves only that pull request. What the default branch saves serves all.
    [ "$GITHUB_REF" = "refs/heads/$(event .repository.default_branch)" ] ||
        fail 'This Action audits pull requests. Limit the push trigger to the default branch, where it fills the cache.'
    echo 'This is a push to the default branch, so loopdb is only built for the cache. Nothing is audited.'
    ;;
*)
    fail "This Action runs on pull_request and pull_request_review, and not on $GITHUB_EVENT_NAME."
    ;;
esac
