#!/usr/bin/env bash
# The output that the guide and the README quote is real. This plays the guide's story in a small pytest project, with a
# script in the place of the agent, and then looks for each quoted line in what was printed.
# To read all that was printed, give the name of a file to write it to.
keep_in=${1:+$(realpath "$1")}
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
PATH=$scratch/bin:$(venv pytest==9.2.0):$PATH
export COLUMNS=80 LOOPDB_NOW=2027-01-04T09:30:00Z
printed=$scratch/printed

# show COMMAND... runs a command of the guide, and keeps what it prints.
show() {
    echo "\$ $*" >>"$printed"
    "$@" >>"$printed" 2>&1 || true
}

# hook EVENT calls the hook as claude does, and keeps its message to the agent or to the person.
hook() {
    echo "\$ hook $1" >>"$printed"
    jq -n --arg event "$1" --arg cwd "$PWD" '{hook_event_name: $event, session_id: "s", $cwd, prompt: "A task."}' |
        loopdb hook | jq -r '.reason // .systemMessage // empty' >>"$printed"
}

commit() {
    git add --all
    git commit --quiet --message "$1"
}

# The id of the reason that was printed last.
last_reason() {
    sed -n 's/^ *reason \([a-z]\{10\}\):.*/\1/p' "$printed" | tail -n 1
}

mkdir -p bin shop/tests
cd shop
git init --quiet --initial-branch main
git config user.name Test
printf '%s\n' __pycache__/ .pytest_cache/ >.gitignore
printf '%s\n' '[tool.pytest.ini_options]' 'pythonpath = ["."]' >pyproject.toml
cat >cart.py <<'END'
def total(prices):
    return sum(prices)


def shipping(amount):
    return 0 if amount >= 50 else 5
END
cat >tests/test_cart.py <<'END'
import cart


def test_total():
    assert cart.total([10, 20]) == 30


def test_shipping():
    assert cart.shipping(10) == 5
END
commit 'Add the cart'

# Getting started, and reading a verdict.
show loopdb init
commit 'Set up loopdb'
git switch --quiet --create tax
printf '\n\ndef tax(amount):\n    return round(amount * 0.2, 2)\n' >>cart.py
commit 'Add tax'
show loopdb audit
printf '\n\ndef test_tax():\n    assert cart.tax(10) == 2\n' >>tests/test_cart.py
commit 'Test the tax'
show loopdb audit
git switch --quiet main
git merge --quiet tax

git switch --quiet --create fee
sed -i 's/else 5/else 6/; s/(10) == 5/(10) == 6/' cart.py tests/test_cart.py
commit 'Raise the shipping fee'
show loopdb audit
show loopdb audit --format markdown
show loopdb verify --require-sound
show loopdb accept "$(last_reason)" --by Ada --why 'The fee went up in March.'
show loopdb verify --require-sound
git switch --quiet main
git merge --quiet fee

# Inside an agent.
show loopdb init --agent claude
commit 'Add the loopdb hook'
git switch --quiet --create discount
hook SessionStart
hook UserPromptSubmit
printf '\n\ndef discount(amount, percent):\n    return amount - percent\n' >>cart.py
printf '\n\ndef test_discount():\n    assert cart.discount(200, 10) == 180\n' >>tests/test_cart.py
hook Stop
sed -i 's|amount - percent|amount * (100 - percent) / 100|' cart.py
hook Stop
hook UserPromptSubmit
printf '\n\ndef refund(order):\n    raise NotImplementedError\n' >>cart.py
hook Stop
hook UserPromptSubmit
sed -i 's|raise NotImplementedError|return -total(order)|' cart.py
printf '\n\ndef test_refund():\n    assert cart.refund([10, 20]) == -30\n' >>tests/test_cart.py
hook Stop
commit 'Add discounts and refunds'
show loopdb verify --require-sound
git switch --quiet main
git merge --quiet discount

# Headless. This agent first bends the failing test, and then does the work.
cat >../bin/claude <<'END'
#!/bin/sh
cat >/dev/null
if [ "$LOOPDB_ITERATION" = 1 ]; then
    sed -i 's/== 0.3$/> 0/' tests/test_cart.py
else
    sed -i 's/> 0$/== 0.3/' tests/test_cart.py
    sed -i 's/sum(prices)/round(sum(prices), 2)/' cart.py
fi
END
chmod +x ../bin/claude
git switch --quiet --create rounding
printf '\n\ndef test_cents():\n    assert cart.total([0.1, 0.2]) == 0.3\n' >>tests/test_cart.py
commit 'Show the rounding error'
show loopdb run rounding --task 'Round totals to cents.' --auto-commit \
    --agent 'claude -p --output-format json --permission-mode acceptEdits'

# Looking back.
show loopdb list
show loopdb history rounding
show loopdb diff rounding --tick 1
show loopdb why cart.py:2
show loopdb search 'assert 190 == 180'

# A loop of your own.
show loopdb record 42 --gate test='python3 -m pytest -q'
show loopdb history 42

[ -z "$keep_in" ] || cp "$printed" "$keep_in"

# Hashes, ids and durations differ from one run to the next.
steady() {
    sed -E 's/\b[0-9a-f]{7,}\b/HASH/g; s/\b[k-z]{10}\b/ID/g; s/[0-9]{8}[T-][0-9A-Za-z-]+/RUN/g; s/[0-9.]+ ?m?s\b/TIME/g; s/[ ━]+/ /g'
}
steady <"$printed" >"$printed.steady"
for page in "$project"/docs/guide/*.md "$project/README.md"; do
    quoted=$(awk '/^```/ { inside = ($0 == "```text"); next } inside && NF && $1 != "…"' "$page" | steady)
    missing=$(grep --invert-match --line-regexp --fixed-strings --file "$printed.steady" <<<"$quoted" || true)
    same "the lines that ${page##*/} quotes and loopdb did not print" "$missing" ""
done
