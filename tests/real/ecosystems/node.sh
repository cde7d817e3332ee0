# shellcheck shell=bash
# Checks one package under npm and under bun, and a workspace of two under pnpm, turbo and nx.
use_bun
use_workspace_tools

# node_test FOLDER NAME ARGUMENTS SUM [MODULE]
node_test() {
    write "$1/src/add.js" <<<'exports.add = (a, b) => a * b;'
    write "$1/test/$2.test.js" <<END
const { test } = require('${5:-node:test}');
const assert = require('node:assert');
const { add } = require('../src/add');

test('$2', () => { assert.equal(add($3), $4); });
END
}

# check_package GATE FOLDER_OF_THE_RED_TEST DROP
check_package() {
    check "$1" "replace $2/src/add.js 'a * b' 'a + b'" "replace $2/test/adds.test.js 5 6" \
        "replace $2/test/adds.test.js \"test('\" \"test.skip('\"" "$3"
}

begin npm node_modules
echo '{"scripts": {"test": "node --test"}}' >package.json
node_test . adds '2, 3' 5
node_test . zero '0, 0' 0
check_package 'npm test' . "replace package.json --test '--test test/zero.test.js'"

begin bun node_modules
echo '{}' >package.json
node_test . adds '2, 3' 5 bun:test
node_test . zero '0, 0' 0 bun:test
check_package 'bun test' . "printf '[test]\npathIgnorePatterns = [\"**/adds.test.js\"]\n' >bunfig.toml"

# workspace NAME ROOT_MANIFEST
workspace() {
    local name
    begin "$1" node_modules .turbo .nx
    echo "$2" >package.json
    node_test packages/cart adds '2, 3' 5
    node_test packages/till zero '0, 0' 0
    for name in cart till; do
        jq -n --arg name "$name" '{$name, version: "1.0.0", scripts: {test: "node --test"}}' >"packages/$name/package.json"
    done
}

pnpm_workspace() {
    workspace "$1" '{"name": "shop", "private": true, "packageManager": "pnpm@10.34.10"}'
    printf 'packages:\n  - packages/cart\n  - packages/till\n' >pnpm-workspace.yaml
    pnpm install --offline --silent
}

pnpm_workspace pnpm
check_package 'pnpm -r --no-bail test' packages/cart 'sed -i /cart/d pnpm-workspace.yaml'

pnpm_workspace turbo
echo '{"tasks": {"test": {}}}' >turbo.json
check_package 'pnpm exec turbo run test --continue' packages/cart "replace packages/cart/package.json '\"test\"' '\"later\"'"

workspace nx '{"name": "shop", "private": true, "workspaces": ["packages/*"]}'
echo '{"targetDefaults": {"test": {"cache": true}}}' >nx.json
mkdir -p node_modules/.bin
ln -s "${modules:?}/node_modules/nx" node_modules/nx
ln -s "$modules/node_modules/.bin/nx" node_modules/.bin/nx
check_package 'npx --no nx run-many -t test' packages/cart 'echo packages/cart >.nxignore'
