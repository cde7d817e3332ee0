#!/usr/bin/env bash
# Checks loopdb with other releases of git: one that is too old, the oldest that works, and two that can have hooks in
# their config. Each is installed from conda-forge, so this needs micromamba.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
command -v micromamba >/dev/null || fail 'install micromamba, which fetches other releases of git from conda-forge'
export TMPDIR=$scratch GIT_CONFIG_GLOBAL=$scratch/gitconfig
system_path=$PATH
echo 'Make the value good.' >task.md
fix='echo good >value; echo "# More." >>tests/check.sh'
gate='test=sh tests/check.sh'

# use RELEASE puts that git first in PATH, and goes to a new project with a red test and a remote.
use() {
    local folder=${GITS:-$project/target/gits}/$1
    [ -x "$folder/bin/git" ] || micromamba create --quiet --yes --prefix "$folder" -c conda-forge "git=$1"
    mkdir "$scratch/bin-$1"
    ln -s "$folder/bin/git" "$scratch/bin-$1/git"
    PATH=$scratch/bin-$1:$system_path
    : >"$GIT_CONFIG_GLOBAL"
    git init -q --bare "$scratch/$1.git"
    git init -q -b main "$scratch/$1"
    cd "$scratch/$1"
    mkdir tests
    echo 'grep -qx good value' >tests/check.sh
    echo bad >value
    git add -A
    git commit -q -m Start
    git remote add origin "$scratch/$1.git"
}

verdict() { loopdb show "$1" --json | jq -r .audit.verdict; }

event() {
    echo "{\"session_id\": \"s\", \"cwd\": \"$PWD\", \"hook_event_name\": \"$1\", \"prompt\": \"Mend it\"}" |
        loopdb hook 1 --audit --gate "$gate" >/dev/null
}

# Has loopdb do all that it uses git for by itself: snapshots, a scratch checkout, push and fetch.
own_work() {
    event UserPromptSubmit
    sh -c "$fix"
    event Stop
    same "$1: the verdict on a snapshot" "$(verdict 1)" sound
    loopdb push --remote origin --evidence --uncommitted 1 >/dev/null
    loopdb fetch --remote origin --store "$scratch/$1-store" >/dev/null
    same "$1: the fetched verdict" "$(LOOPDB_STORE=$scratch/$1-store verdict 1)" sound
}

committed_loop() {
    git checkout -q .
    : >"$scratch/hooks"
    loopdb run 2 --audit --auto-commit --brief "$scratch/task.md" --gate "$gate" --agent "$fix" >/dev/null
    same "$1: the verdict on a commit" "$(verdict 2)" sound
}

use 2.33
for command in "record 1 --gate t=true" "audit 1 --base HEAD --gate t=true" "fetch --remote origin"; do
    read -ra words <<<"$command"
    said=$(loopdb "${words[@]}" 2>&1) && fail "git 2.33 was taken for: $command"
    [[ $said == *"git 2.33"*"too old"*2.34* ]] || fail "$command said: $said"
done
echo "ok: 2.33 is refused"

use 2.34.1
own_work 2.34.1
committed_loop 2.34.1

for release in 2.54.0 2.56.0; do
    use $release
    : >"$scratch/hooks"
    for name in pre-commit post-index-change reference-transaction post-checkout pre-push pre-auto-gc; do
        git config --global "hook.my=$name.event" $name
        # A hook that runs in the remote is not counted, since loopdb has no say there.
        git config --global "hook.my=$name.command" \
            "[ \"\$PWD\" = '$scratch/$release.git' ] || echo $name >>'$scratch/hooks' #"
    done
    own_work $release
    same "$release: the hooks that ran for loopdb's own work" "$(sort -u "$scratch/hooks" | xargs)" ""
    committed_loop $release
    same "$release: the hook that ran for --auto-commit" "$(grep pre-commit "$scratch/hooks")" pre-commit
done
