#!/usr/bin/env bash
# Checks push and fetch with the real git over HTTP, with passwords, a CI checkout's token, dropped connections, and 50
# clones at once.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
export no_proxy=127.0.0.1 GIT_CONFIG_GLOBAL=$scratch/global
unset GIT_ASKPASS SSH_ASKPASS

mkdir served
python3 "$project/tests/real/git_http.py" served &
server=$!
trap 'kill "$server"; rm -rf "$scratch"' EXIT
until [ -s served/port ]; do kill -0 "$server" && sleep 0.1; done
host=127.0.0.1:$(cat served/port)
url=http://$host/team.git
header="Authorization: Basic $(printf runner:open-sesame | base64)"

git init -q --bare -b main served/team.git
git init -q -b main seed
for subject in First Second; do git -C seed commit -q --allow-empty -m $subject; done
git -C seed push -q ../served/team.git main

# checkout NAME makes a shallow clone with a token in its local config, as a CI job has it.
checkout() {
    git clone -q --depth 1 --config "http.http://$host/.extraheader=$header" "$url" "$1"
    # Nothing is pruned, so that two stores can be compared however many runs it takes to cut every request.
    echo '{"sync": {"remote": "origin"}, "outputs": {"retention": 0}}' >"$1/loop.json"
    echo loop.json >>"$1/.git/info/exclude"
}

# code COMMAND... prints its exit code, and leaves what it said in `said`.
code() {
    timeout 120 "$@" >said 2>&1 && echo 0 || echo $?
}

on_a_terminal() {
    code env --default-signal script --quiet --return --command "$1" /dev/null </dev/null
}

echo "-- a loop outlives its runner and its branch"
checkout runner
git -C runner checkout -q -b issue-42
for answer in 41 42; do
    echo $answer >runner/answer
    git -C runner add answer
    git -C runner commit -q -m "Answer $answer"
    loopdb -C runner record 42 --loop --gate 'test=cat answer; grep -q 42 answer' >/dev/null
done
git -C runner push -q origin issue-42
same "pushed with the checkout's token" "$(loopdb -C runner push --evidence --json | jq .pushed)" 1
if grep -rqF "${header##* }" runner/.git/loopdb; then fail "the token was written to the store"; fi
remote=(git -C served/team.git)
"${remote[@]}" update-ref refs/heads/main "$("${remote[@]}" commit-tree -m Squash -p main 'issue-42^{tree}')"
"${remote[@]}" update-ref -d refs/heads/issue-42
"${remote[@]}" gc -q --prune=now

git clone -q "http://runner:open-sesame@$host/team.git" reviewer
loopdb -C reviewer fetch 42 --remote origin --evidence
same "the closure in a fresh clone" "$(loopdb -C reviewer closure 42)" "$(loopdb -C runner closure 42)"
same "the full clone stays full" "$(git -C reviewer rev-parse --is-shallow-repository)" false

echo "-- credentials"
git -C reviewer remote set-url origin "http://runner:wrong-word@$host/team.git"
same "a wrong password" "$(code loopdb -C reviewer fetch --remote origin)" 4
grep -q 'Authentication failed' said || fail "git's reason is missing: $(cat said)"
if grep -q wrong-word said; then fail "the password was printed"; fi
git -C reviewer remote set-url origin "$url"
same "no password, on a terminal" "$(on_a_terminal 'loopdb -C reviewer push --remote origin')" 4
git -C reviewer config credential.helper '!f() { echo username=runner; echo password=open-sesame; }; f'
same "a credential helper" "$(code loopdb -C reviewer fetch --remote origin)" 0
git -C reviewer config --unset credential.helper
git config --global http.extraheader "$header"
same "a header in the global config" "$(code loopdb -C reviewer fetch --remote origin)" 0
rm global
git -C reviewer remote add by-ssh "ssh://$host/team.git"
git -C reviewer config core.sshCommand 'read -r password </dev/tty; false'
same "an ssh that asks the terminal" "$(on_a_terminal 'loopdb -C reviewer fetch --remote by-ssh')" 4
grep -q 'using the terminal' said || fail "the reason is missing: $(cat said)"

echo "-- dropped connections"
# dropping REQUEST WHEN COMMAND... runs it with that request cut, and again. It fails if there was no such request.
dropping() {
    : >served/requests
    echo "$1 $2" >served/drop
    local first requests
    first=$(code "${@:3}")
    rm served/drop
    requests=$(wc -l <served/requests)
    [ "$first" = 0 ] || [ "$first" = 4 ] || fail "exit $first with request $1 cut $2 its answer: $(cat said)"
    [ "$first" = 0 ] || failures=$((failures + 1))
    [ "$(code "${@:3}")" = 0 ] || fail "the call after request $1 was cut $2 its answer: $(cat said)"
    [ "$requests" -ge "$1" ]
}
checkout reader
failures=0
for when in before during after; do
    for request in $(seq 20); do
        loopdb -C runner record 7 --new-run --no-git --gate 'test=echo fine' >/dev/null
        reached=0
        dropping "$request" $when loopdb -C runner push --evidence && reached=1
        dropping "$request" $when loopdb -C reader fetch --evidence && reached=1
        [ $reached = 1 ] || break
    done
done
[ "$failures" -ge 15 ] || fail "only $failures calls were cut off"
same "after $failures calls were cut off, the reader has all" "$(loopdb -C reader dump 7 | cksum)" "$(loopdb -C runner dump 7 | cksum)"
same "no run was sent twice" "$("${remote[@]}" ls-tree -r --name-only refs/loopdb/v1/ledger/79 | grep -vc -- '-1.jsonl$')" 0

echo "-- 50 clones at once, 20 of them to one issue"
checkout template
for number in $(seq 50); do
    cp -R template "clone-$number"
    loopdb -C "clone-$number" record "crowd-$((number > 20 ? number : 0))" --no-git --gate-result test=pass >/dev/null
done
: >served/requests
seq 50 | xargs -P 50 -I NUMBER loopdb -C clone-NUMBER push >/dev/null || fail "a push failed"
echo "they took $(grep -c 'GET.*git-receive-pack' served/requests) attempts"
same "runs that arrived" "$(loopdb -C reader fetch --json | jq -c '[.imported, .skipped]')" "[50,0]"
loopdb -C reader verify
