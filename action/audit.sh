#!/usr/bin/env bash
# Turns the Action's inputs into one call of `loopdb audit`, whose exit code is the check's.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# Each job gets a new store. On a runner that keeps its checkout, an old store would still hold an approval that has
# since been taken back.
store=$(mktemp -d "$RUNNER_TEMP/loopdb-store.XXXXXX")
number=$(event .pull_request.number)
command=("$AUDIT_BINARY" audit "$number" --store "$store" --base "$AUDIT_BASE" --format github "--fail-on=$AUDIT_FAIL_ON")

while read -r gate; do
    [ -z "$gate" ] || command+=("--gate=$gate")
done <<<"$AUDIT_GATES"
while read -r kind; do
    [ -z "$kind" ] || command+=("--allow=$kind")
done < <(tr ', ' '\n' <<<"$AUDIT_ALLOW")
[ -z "$AUDIT_APPROVER" ] || command+=("--accepted-by=$AUDIT_APPROVER")

unset AUDIT_BINARY AUDIT_BASE AUDIT_APPROVER AUDIT_GATES AUDIT_FAIL_ON AUDIT_ALLOW
exec "${command[@]}"
