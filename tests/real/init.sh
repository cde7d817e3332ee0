#!/usr/bin/env bash
# Checks that the gates that `loopdb init` writes run a real project's tests. They must be red at the start, and give a
# sound green once the project is fixed.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=runners/tools.sh
. "$project/tests/real/runners/tools.sh"
unset CARGO_TARGET_DIR CI VIRTUAL_ENV
# A fix within the second of the last run, and of the same size, would be hidden by a cached module.
export PYTHONDONTWRITEBYTECODE=1
echo 'Mend add.' >"$scratch/task.md"

# write_lines PATH LINE...
write_lines() {
    printf '%s\n' "${@:2}" | write "$1"
}

begin() {
    git init --quiet "$scratch/$1"
    cd "$scratch/$1"
    write_lines .gitignore target node_modules .venv __pycache__ check
}

# mends GATE TEST FILE checks that the first gate is GATE, that TEST fails under it, and that turning * into + in FILE
# gives a sound green.
mends() {
    local name=${PWD##*/}
    same "$name: the gate" "$(loopdb init --json | jq -r '.gates[0].run')" "$1"
    git add --all
    git commit --quiet --message Start
    loopdb record red --json >"$scratch/red.json"
    same "$name: it is red" "$(jq -r .decision.status "$scratch/red.json")" continue
    loopdb show red --json | jq -r '.gates[0] | .failed_tests[]?.name, .output' | grep -q "$2" || fail "$name: $2 did not fail"
    loopdb run 1 --brief ../task.md --auto-commit --json --agent "sed -i 's/ \* / + /' $3" >"$scratch/green.json"
    same "$name: it is mended" "$(jq -r '"\(.decision.status) \(.audit.verdict)"' "$scratch/green.json")" 'done sound'
}

begin cargo
write_lines Cargo.toml '[package]' 'name = "top"' 'version = "0.1.0"' 'edition = "2021"' '[workspace]' 'members = ["calc"]'
write_lines src/lib.rs ''
write_lines clippy.toml ''
write_lines calc/Cargo.toml '[package]' 'name = "calc"' 'version = "0.1.0"' 'edition = "2021"'
write_lines calc/src/lib.rs 'pub fn add(a: i32, b: i32) -> i32 { a * b }'
write_lines calc/tests/add.rs '#[test]' 'fn adds() { assert_eq!(calc::add(2, 3), 5); }'
cargo generate-lockfile --quiet --offline
mends 'cargo test --workspace --no-fail-fast' adds calc/src/lib.rs

python_project() {
    begin "$1"
    write_lines calc.py 'def add(a: int, b: int) -> int:' '    return a * b'
    write_lines tests/test_calc.py 'from calc import add' 'def test_adds() -> None:' '    assert add(2, 3) == 5'
}
with_pytest=$(venv pytest==9.2.0)

python_project pytest
PATH=$with_pytest:$PATH mends 'python3 -m pytest -v' test_adds calc.py

python_project venv
python3 -m venv --without-pip .venv
echo "$with_pytest"/../lib/python*/site-packages >"$(echo .venv/lib/python*/site-packages)/pytest.pth"
mends '.venv/bin/python -m pytest -v' test_adds calc.py

# node_project NAME TEST_SCRIPT
node_project() {
    begin "$1"
    jq -n --arg test "$2" '{scripts: {$test}}' >package.json
    write_lines calc.js 'exports.add = (a, b) => a * b;'
    write_lines test/calc.test.js "const { add } = require('../calc');" \
        "require('node:test')('adds', () => require('node:assert').equal(add(2, 3), 5));"
}
node_project npm 'node --test'
mends 'npm test' adds calc.js

node_project watching 'node --test --watch'
# shellcheck disable=SC2016
mends 'export CI=true PATH="$PWD/node_modules/.bin:$PATH" && node --test' adds calc.js

use_go
begin go
write_lines server/go.mod 'module example.com/calc' 'go 1.18'
write_lines server/calc.go 'package calc' 'func Add(a, b int) int { return a * b }'
write_lines server/calc_test.go 'package calc' 'import "testing"' 'func TestAdds(t *testing.T) {' \
    'if Add(2, 3) != 5 { t.Fail() }' '}'
mends 'cd server && go test -v ./...' TestAdds server/calc.go

# The folder `test` would make a plain `make test` pass without running anything.
begin make
write_lines Makefile 'test:' $'\tcc -o check test/add.c calc.c' $'\t./check'
write_lines calc.c 'int add(int a, int b) { return a * b; }'
write_lines test/add.c '#include <assert.h>' 'int add(int, int);' 'int main(void) { assert(add(2, 3) == 5); }'
mends 'make -B test' 'add(2, 3) == 5' calc.c
