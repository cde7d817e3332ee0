#!/usr/bin/env bash
# Takes a repository from red to green, with the real keel running the gates and loopdb keeping the record, and compares
# their answers.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

keel_bin=$(venv keel-workflow==1.34.0)
keel() { "$keel_bin/keel" "$@"; }

git init -q -b main demo
cd demo
mkdir .keel
cp "$project/tests/fixtures/keel/project.yaml" .keel/project.yaml
printf 'def add(a, b):\n    return 0\n' >calc.py
cat >test_calc.py <<'PYTHON'
import unittest

import calc


class Addition(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)
PYTHON
git add -A
git commit -q -m "Add a failing test for addition"
git checkout -q -b issue-42
echo "Make calc.add add." >../task.md

# Prints the lines of a brief that keel's format fixes. The prose around them may differ.
structure() { jq -r '.brief // ""' "$1" | grep -E '^(<!--|## |     >|blocking:|iteration:|budget:)' || true; }

# iterate K EXPRESSION STATUS commits one attempt, records it, and compares the answer with keel's own.
iterate() {
    printf 'def add(a, b):\n    return %s\n' "$2" >calc.py
    git commit -q -a -m "loop($1/3): Make add add"
    local flags=(--iteration "$1" --brief ../task.md --title "Make add add" --json)
    # keel exits 1 on a red gate.
    { keel run-gates .keel/project.yaml --json || true; } | tee ../gates.json |
        loopdb record 42 --gates - --implementer codex "${flags[@]}" >../ours.json
    keel loop brief --gates ../gates.json --project .keel/project.yaml "${flags[@]}" >../keels.json
    same "iteration $1 is $3" "$(jq -r .decision.status ../ours.json)" "$3"
    same "iteration $1 has the commit" "$(jq -r .commit ../ours.json)" "$(git rev-parse HEAD)"
    local answer='{schema_version, policy, decision, gates}'
    same "iteration $1 has keel's answer" "$(jq -S "$answer" ../ours.json)" "$(jq -S "$answer" ../keels.json)"
    same "iteration $1 has keel's brief" "$(structure ../ours.json)" "$(structure ../keels.json)"
}

iterate 1 "a - b" continue
structure ../ours.json | grep -q 'AssertionError: -1 != 3' || fail "the brief does not quote the failure"
iterate 2 "a + b" "done"

# agree ISSUE checks that keel writes the same block as loopdb, and renders loopdb's export with the same Implement
# line.
agree() {
    local shipped rendered
    # The flags are to be split into words. keel's exit code is about merging, which is not asked here.
    # shellcheck disable=SC2046
    shipped=$(keel ship .keel/project.yaml $(loopdb block "$1" --keel-args) --json || true)
    same "keel writes the block of issue $1" \
        "$(jq -S .result.run_ledger.record.run_context.implement_loop <<<"$shipped")" "$(loopdb block "$1" | jq -S .)"
    rendered=$(loopdb export "$1" | "$keel_bin/python" -c \
        'import json, sys, keel.closure; print(keel.closure.render_closure_comment(json.load(sys.stdin)))')
    same "keel renders the Implement line of issue $1" \
        "$(grep -F -- '- **Implement:**' <<<"$rendered")" "$(loopdb closure "$1" | grep -F -- '- **Implement:** loop (')"
}

agree 42
same "the Implement line names both commits" "$(loopdb closure 42 | grep -F -- '- **Implement:**')" \
    "- **Implement:** loop (2/3 iterations: $(git rev-parse --short=7 HEAD~) red → $(git rev-parse --short=7 HEAD) green)"
loopdb record 43 --max-iterations 5 --gate-result build=fail >/dev/null
agree 43
loopdb record 44 --loop --implementer claude:opus --gate-result build=pass >/dev/null
agree 44
loopdb verify 42 --require-green

echo
loopdb history 42
echo
loopdb closure 42 --pull-request 7
