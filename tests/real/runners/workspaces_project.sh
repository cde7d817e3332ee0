# shellcheck shell=bash
# shellcheck source=javascript_project.sh
. "${here:?}/runners/javascript_project.sh"

# Writes a workspace of four packages that have the same tests, each with another runner.
workspaces_project() {
    local assert="const assert = require('node:assert');"
    git init --quiet
    printf '%s\n' node_modules .turbo .nx .yarn '.pnp.*' >.gitignore
    write turbo.json <<<'{"tasks": {"test": {"cache": false}}}'
    write nx.json <<<'{}'
    write pnpm-workspace.yaml <<<'packages: [packages/*]'
    write package.json <<<'{"name": "shop", "workspaces": ["packages/*"], "packageManager": "pnpm@10.34.10"}'
    member tap 'node --test --test-reporter=tap test/*.js' "$assert const { describe, it } = require('node:test');" it.todo
    member spec 'node --test --test-reporter=spec test/*.js' "$assert const { describe, it } = require('node:test');" it.todo
    member jest 'jest --verbose test/' "$assert" it.todo
    member mocha mocha "$assert" it
}

# member NAME TEST_SCRIPT HEADER TODO
member() {
    jq -n --arg name "@shop/$1" --arg test "$2" '{$name, version: "1.0.0", scripts: {$test}}' | write "packages/$1/package.json"
    (cd "packages/$1" && javascript_project "${@:3}")
}
