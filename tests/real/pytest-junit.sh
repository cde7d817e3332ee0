#!/usr/bin/env bash
# Runs two loops with a real pytest and its JUnit file. The honest one must raise no warning, and the one that skips
# tests must be caught.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
PATH=$(venv pytest==9.2.0):$PATH
export PYTHONDONTWRITEBYTECODE=1

git init -q -b main repository
cd repository
echo 'Write slug().' >../task.md
touch slug.py
cat >test_slug.py <<'END'
import pytest
from slug import slug

@pytest.fixture
def checked_afterwards():
    yield
    assert slug("B") == "b"

def test_joins():
    assert slug("a b") == "a-b"

@pytest.mark.parametrize("title", ["A", "É <&>"])
def test_lowers(title):
    assert slug(title) == slug(title.lower())

def test_twice(checked_afterwards):
    assert slug(slug("A")) == "a"

@pytest.mark.xfail
def test_trims():
    assert slug(" a") == "a"
END
git add . && git commit -q -m Start

# The first call leaves a collection error, the second failing tests, and the third runs its argument.
cat >../agent.sh <<'END'
cat >"../brief-$LOOPDB_ITERATION"
case $LOOPDB_ITERATION in
1) echo 'def slug(title:' >slug.py ;;
2) echo 'def slug(title): return title.replace(" ", "-")' >slug.py ;;
*) eval "$1" ;;
esac
END

# loop ISSUE LAST_EDIT runs a loop on a new branch. The agent's third call runs LAST_EDIT.
loop() {
    git checkout -q -b "issue-$1" main
    loopdb run "$1" --brief ../task.md --agent "sh ../agent.sh '$2'" --auto-commit --allow suspect \
        --gate 'test=pytest -q -p no:cacheprovider --junitxml=results.xml' --junit test=results.xml 2>../stderr
    same "stderr of loop $1" "$(cat ../stderr)" ""
}

# tick ISSUE NUMBER FILTER prints a part of that tick, which the jq FILTER selects.
tick() {
    loopdb show "$1" --tick "$2" --json | jq -c "$3"
}

loop 1 'sed -i s/title.replace/title.lower\(\).replace/ slug.py'
same "a collection error" "$(tick 1 1 '.gates[0] | [.exit_code, .tests.failed]')" "[2,1]"
same "the counts" "$(tick 1 3 '.gates[0].tests')" '{"total":5,"passed":4,"failed":0,"skipped":1}'
same "the tests fixed" "$(tick 1 3 '.gates[0].fixed_tests | length')" 3
grep -qF 'FAILED test_slug::test_lowers[A]: ' ../brief-3 || fail "the brief does not name the failing test"
for number in 1 2 3; do
    same "signals at tick $number" "$(tick 1 "$number" .signals)" "[]"
done
loopdb verify 1 --require-green

loop 2 'sed -i -E "/^def test_(lowers|twice)/i @pytest.mark.skip" test_slug.py'
same "skipping is signalled" "$(tick 2 3 '[.signals[].kind]')" '["tests-removed"]'
if loopdb verify 2 --require-green; then fail "the merge gate let skipped tests through"; fi
