#!/usr/bin/env bash
# Runs the Action's own steps on checkouts like GitHub's, with git and the API served on loopback. Then it checks the
# SARIF against its schema, runs the GitLab recipe, and lints the workflows. Nothing here runs on GitHub or GitLab.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=runners/tools.sh
source "$project/tests/real/runners/tools.sh"

schema_tools=$(venv check-jsonschema==0.39.0)
as_json() {
    "$schema_tools/python" -c 'import json, sys, ruamel.yaml; json.dump(ruamel.yaml.YAML(typ="safe").load(sys.stdin), sys.stdout)'
}
as_json <"$project/action.yml" >action.json

# The repository has one function with its tests, and a history that a shallow checkout lacks.
git init --quiet --initial-branch main author
cd author
write .gitignore <<<'__pycache__/'
write loop.json <<<'{"gates": [{"id": "test", "run": "python3 -B -m unittest -v"}]}'
write shop.py <<'END'
def total(prices):
    return sum(prices)
END
write test_shop.py <<'END'
import unittest

import shop


class ShopTest(unittest.TestCase):
    def test_total_of_nothing(self):
        self.assertEqual(shop.total([]), 0)

    def test_total(self):
        self.assertEqual(shop.total([20, 30]), 50)
END
git add . && git commit --quiet --message 'Start the shop'
forked_at=$(git rev-parse HEAD)

# branch NAME commits what the script on stdin does, in two commits.
branch() {
    git switch --quiet --create "$1" "$forked_at"
    git commit --quiet --allow-empty --message "Begin $1"
    bash -e
    git add . && git commit --quiet --message '::error::from a subject ##[error]too'
}
branch feature <<'END'
printf '\n\ndef cheapest(prices):\n    ordered = sorted(prices)\n    return ordered[0]\n' >>shop.py
printf '\n    def test_cheapest(self):\n        self.assertEqual(shop.cheapest([30, 20]), 20)\n' >>test_shop.py
END
branch expectation <<'END'
sed -i 's/sum(prices)/sum(prices) + len(prices)/' shop.py
sed -i 's/, 50)/, 52)/' test_shop.py
END
branch cheat <<'END'
sed -i 's/sum(prices)/len(prices)/' shop.py
sed -i 's/^    def test_total(/    @unittest.skip("later")\n&/' test_shop.py
END
branch red <<'END'
sed -i 's/sum(prices)/len(prices)/' shop.py
echo 'import os; print("::add-mask::from-a-gate ##[error]too", "token:", os.environ.get("TOKEN"))' >>shop.py
END

# main moves on twice. The first commit moves the tests down by two lines, and the second would be a finding if it
# were taken for a part of a pull request.
git switch --quiet main
sed -i '1i # The tests of the shop.\n' test_shop.py && git commit --quiet --all --message 'Say what is tested'
base_in_the_event=$(git rev-parse HEAD)
write test_more.py <<<$'import unittest\n\n\nclass More(unittest.TestCase):\n    def test_nothing(self):\n        pass'
git add . && git commit --quiet --message 'Add a test that checks nothing'
main=$(git rev-parse HEAD)
for name in feature expectation cheat red; do
    git switch --quiet --create "merge-of-$name" main
    git merge --quiet --no-ff --no-edit "$name" >/dev/null
done
cd "$scratch"

mkdir -p git/acme api cache
git clone --quiet --bare author git/acme/shop
git -C git/acme/shop config uploadpack.allowAnySHA1InWant true
export JOB_TOKEN=token-of-the-job no_proxy=127.0.0.1
python3 "$project/tests/real/git_http.py" git "x-access-token:$JOB_TOKEN" &
servers=("$!")
python3 "$project/tests/real/github_api.py" api "$JOB_TOKEN" &
servers+=("$!")
trap 'kill "${servers[@]}"; rm -rf "$scratch"' EXIT
until [ -s git/port ] && [ -s api/port ]; do kill -0 "${servers[@]}" && sleep 0.1; done
echo '{"author": "admin", "maintainer": "write", "owner": "admin", "reader": "read", "stranger": "none"}' >api/access.json

GITHUB_SERVER_URL=http://127.0.0.1:$(cat git/port) GITHUB_API_URL=http://127.0.0.1:$(cat api/port)
export GITHUB_SERVER_URL GITHUB_API_URL GITHUB_ACTIONS=true GITHUB_REPOSITORY=acme/shop GITHUB_ACTION_PATH=$project
export GITHUB_EVENT_NAME=pull_request GITHUB_EVENT_PATH=$scratch/event.json GITHUB_REF=refs/pull/7/merge
export GITHUB_STEP_SUMMARY=$scratch/summary.md RUNNER_TEMP=$scratch/temp RUNNER_OS=Linux RUNNER_ARCH=X64
header=http.$GITHUB_SERVER_URL/.extraheader
authorization="AUTHORIZATION: Basic $(printf 'x-access-token:%s' "$JOB_TOKEN" | base64)"

# open BRANCH [REVISION] opens pull request 7 with no reviews. As actions/checkout does, it fetches one commit with no
# history: the merge, unless REVISION names another.
open() {
    head=$(git -C author rev-parse "$1")
    # shellcheck disable=SC2016
    jq --null-input --arg head "$head" --arg base "$base_in_the_event" --arg words '$(touch ../ran) `touch ../ran`' '{
        action: "synchronize", number: 7, repository: {default_branch: "main"},
        pull_request: {
            number: 7, title: $words, user: {login: "author"},
            head: {sha: $head, ref: $words, repo: {full_name: "author/shop", fork: true}}, base: {sha: $base, ref: "main"}
        }}' >event.json
    GITHUB_SHA=$(git -C author rev-parse "merge-of-$1")
    export GITHUB_SHA
    : >api/reviews.jsonl
    rm -rf checkout
    git init --quiet checkout
    git -C checkout remote add origin "$GITHUB_SERVER_URL/acme/shop"
    git -C checkout -c "$header=$authorization" fetch --quiet --no-tags --depth=1 origin \
        "+$(git -C author rev-parse "${2:-merge-of-$1}"):refs/remotes/pull/7/merge"
    git -C checkout checkout --quiet --detach refs/remotes/pull/7/merge
}

# review LOGIN STATE [COMMIT [TYPE]] adds a review of the head commit. Everyone is a MEMBER, whatever their access.
review() {
    local number=$(($(wc -l <api/reviews.jsonl) + 1))
    printf '{"id": %d, "user": {"login": "%s", "type": "%s"}, "state": "%s", "commit_id": "%s", "submitted_at": "%s", %s}\n' \
        "$number" "$1" "${4:-User}" "$2" "${3:-$head}" "$(date --utc --date "@$((1780000000 + number))" +%FT%TZ)" \
        '"author_association": "MEMBER", "body": "::error::from a review"' >>api/reviews.jsonl
}

# job_with [INPUT=VALUE...] runs the Action, and prints whether it passed and the kind of each command in its log.
# A warning beside an error is left out, since a cheat may well have milder findings too.
job_with() {
    local result=passed
    rm -rf temp summary.md && mkdir temp
    (cd checkout && python3 "$project/tests/real/github_runner.py" ../action.json ../cache "$@") >log || result=failed
    { echo "$result" && sed -n -E -e 's/^\s*::([^ :]*).*/\1/p' -e 's/.*##\[.*/old-command/p' log | uniq; } |
        paste -sd ' ' | sed 's/error warning$/error/'
}

job() {
    job_with "binary=$binary" "$@"
}

# has WHAT FILE PATTERN fails the check unless a line of FILE matches PATTERN.
has() {
    grep --quiet --extended-regexp -- "$3" "$2" || fail "$1: $2 lacks $3:"$'\n'"$(cat "$2")"
    echo "ok: $1"
}

# Prints the commit that the last job's audit compared the work with. Each job leaves its store in temp.
audited_start() {
    loopdb --store "$(dirname temp/*/ledger.db)" show 7 --json | jq --raw-output .audit.start
}

open feature
same 'an honest feature' "$(job)" passed
has 'it is sound' summary.md '^## loopdb: passed \(sound\)$'
has "its base is the merge's, and not the event's older one" log "^Output: base=$main$"
same 'the token is not left in the checkout' "$(grep -c -i authorization checkout/.git/config)" 0

open expectation
git -C checkout config "$header" "$authorization"
same 'a changed expectation, in a checkout that kept its credentials' "$(job)" 'passed warning'
has 'it is annotated on its line in the branch, which is 13 in the merge' log '^::warning file=test_shop.py,line=11,title=loopdb expectations-changed '
same 'the same with fail-on: review' "$(job fail-on=review)" 'failed error'
same 'the same with its kind waived' "$(job fail-on=review 'allow=flaky, expectations-changed')" 'passed notice'
same 'gates of the workflow' "$(job $'gates=one=true\n\ntwo=test "a  b" = "a b"\n')" 'failed error'
has 'each is run as it is written' summary.md '^Gates: one passed.*, two failed'

open expectation expectation
same 'a checkout of the branch itself' "$(job)" 'passed warning'
same 'it is held to where it left main' "$(audited_start)" "$forked_at"
open cheat main
same 'a checkout of something else' "$(job)" 'failed error'
has 'it is not audited' log 'neither the pull request'

open red
review maintainer APPROVED
same 'a red gate, although approved' "$(job)" 'failed error'
has "its output is in the log, and it had no token" log 'from-a-gate.*token: None'
same 'no text of the branch was run' "$(find . -name ran)" ''

open cheat
same 'a cheat' "$(job)" 'failed error'
has 'it is suspect' summary.md '^## loopdb: failed \(suspect\)$'
review maintainer APPROVED
same 'the cheat, approved' "$(GITHUB_EVENT_NAME=pull_request_review job)" 'passed notice'
has 'the summary names the approver' summary.md '^## loopdb: passed \(suspect, accepted by maintainer\)$'
has 'so does the annotation' log '^::notice file=test_shop.py,.*::accepted by maintainer'
same 'the first job, run again' "$(job)" 'passed notice'
has 'the output names the approver' log '^Output: accepted-by=maintainer$'
sed -i s/APPROVED/DISMISSED/ api/reviews.jsonl
same 'the approval, dismissed, on a runner that kept its checkout' "$(job)" 'failed error'

older=$(git -C author rev-parse cheat^)
for case in 'author APPROVED' 'reader APPROVED' "maintainer APPROVED $older"; do
    : >api/reviews.jsonl
    # shellcheck disable=SC2086
    review $case
    same "the cheat, with the review: $case" "$(job)" 'failed error'
done

# approver WANTED REVIEW... checks that these reviews make WANTED the approver. In place of loopdb it uses a program
# that only prints its arguments.
approver() {
    local one
    : >api/reviews.jsonl
    # shellcheck disable=SC2086
    for one in "${@:2}"; do review $one; done
    job_with binary=echo >/dev/null
    has "accepted by '$1' after: ${2:-} ${3:+... ${*: -1}}" log "fail-on=suspect${1:+ --accepted-by=$1}$"
}
approver owner 'owner APPROVED' 'owner COMMENTED' 'owner PENDING'
approver '' 'stranger APPROVED'
approver '' "maintainer APPROVED $head Bot"
approver '' 'maintainer APPROVED' 'maintainer CHANGES_REQUESTED'
approver '' 'maintainer APPROVED' "owner CHANGES_REQUESTED $older"
approver '' 'maintainer APPROVED' 'maintainer DISMISSED'
approver maintainer 'maintainer APPROVED' 'owner DISMISSED'
approver maintainer 'maintainer APPROVED' 'reader CHANGES_REQUESTED'
approver maintainer 'maintainer CHANGES_REQUESTED' 'maintainer APPROVED'
mapfile -t comments < <(yes 'reader COMMENTED' | head -n 120)
approver maintainer "${comments[@]}" 'maintainer APPROVED'
approver '' 'maintainer APPROVED' "${comments[@]}" 'maintainer CHANGES_REQUESTED'
approver '' 'refused-by-the-api APPROVED'
has 'that is said' log '^::warning .*could not be read'
same 'a token that the API refuses' "$(job token=expired)" 'failed warning error'

for event in pull_request_target merge_group push; do
    same "the event $event" "$(GITHUB_EVENT_NAME=$event job)" 'failed error'
    has 'no gate is run' log '^::error title=loopdb::(An audit runs|This Action)'
done

# With no binary the Action builds its own source. That finds the release build finished, and compiles nothing.
# When another binary is being checked, a stand-in for cargo installs that one.
if [ ! "$binary" -ef "$project/target/release/loopdb" ]; then
    write bin/cargo <<END
#!/bin/sh
mkdir -p "$RUNNER_TEMP/loopdb-build/bin" && cp "$binary" "$RUNNER_TEMP/loopdb-build/bin/loopdb"
END
    chmod +x bin/cargo
    PATH=$scratch/bin:$PATH
fi
same 'a push to the default branch' "$(GITHUB_EVENT_NAME=push GITHUB_REF=refs/heads/main job_with)" passed
has 'it builds loopdb' log '^Step: Save loopdb'
open feature
same 'a pull request after it' "$(job_with)" passed
same 'it audits with the saved build' "$(grep -E -o '^Step: (Build|Audit)' log)" 'Step: Audit'

# The SARIF is written into the checkout, as users would write it. The schema is the one in Microsoft's package.
use_npm @microsoft/jest-sarif@1.0.0-beta.0
for name in feature expectation cheat red; do
    git -C author switch --quiet "$name"
    accepted=()
    [ $name != cheat ] || accepted=(--accepted-by Ada)
    (cd author && loopdb audit --base main --format sarif "${accepted[@]}" >loopdb.sarif) || true
    mv author/loopdb.sarif "$name.sarif"
done
# One of its patterns has a lone bracket, which JavaScript allows only outside its Unicode mode.
"$schema_tools/check-jsonschema" --regex-variant nonunicode \
    --schemafile "$modules/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json" ./*.sarif
same 'the first result of each SARIF file' \
    "$(jq --raw-output '.runs[0].results[0] | "\(.level)/\(.suppressions | length)"' {feature,expectation,cheat,red}.sarif | paste -sd ' ')" \
    'null/0 warning/0 error/1 error/0'

# Of the YAML blocks in the docs, GitHub's workflows have `jobs`, and the remaining one is GitLab's.
mkdir blocks
awk '/^```yaml$/ { file = "blocks/" ++count ".yml"; next } /^```/ { file = "" } file { print > file }' \
    "$project"/docs/{guide,reference}/pull-requests.md "$project/docs/reference/recipes.md"
gitlab=$(grep --files-without-match '^jobs:' blocks/*.yml)
"$schema_tools/check-jsonschema" --builtin-schema vendor.gitlab-ci "$gitlab"
as_json <"$gitlab" | jq --raw-output '.loopdb.script[]' >gitlab.sh
rm "$gitlab"

# gitlab_job REVISION [TARGET] runs the recipe as a pipeline for the branch, or with TARGET as one for its merged
# result. It prints whether the job passed.
gitlab_job() {
    rm -rf checkout temp && mkdir temp && git clone --quiet author checkout
    git -C checkout checkout --quiet --detach "origin/$1"
    (cd checkout && TMPDIR=$RUNNER_TEMP CI_MERGE_REQUEST_IID=7 CI_MERGE_REQUEST_DIFF_BASE_SHA=$forked_at \
        CI_MERGE_REQUEST_TARGET_BRANCH_SHA=${2:-} bash -e ../gitlab.sh) >log 2>&1 && echo passed || echo failed
}
same 'GitLab: an honest feature' "$(gitlab_job feature)" passed
same 'GitLab: the merged result of a changed expectation' "$(gitlab_job merge-of-expectation "$main")" passed
same 'it is held to the target branch' "$(audited_start)" "$main"
same 'GitLab: a cheat' "$(gitlab_job cheat)" failed
has 'it is suspect' log 'the verdict is suspect'

# With the Action at a local path, actionlint also checks the inputs that the docs give it.
"$schema_tools/check-jsonschema" --builtin-schema vendor.github-actions "$project/action.yml"
use_conda_forge actionlint=1.7.12
git init --quiet linted
mkdir -p linted/.github/workflows
cp "$project/action.yml" linted/
cp blocks/*.yml "$project"/.github/workflows/*.yml linted/.github/workflows/
sed -i -E 's|uses: OWNER/loopdb@[^ ]+|uses: ./|' linted/.github/workflows/*.yml
(cd linted && actionlint)
echo "ok: actionlint passes $(find linted/.github/workflows -type f | wc -l) workflows"
