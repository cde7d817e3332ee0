# shellcheck shell=bash
# Checks reading the output of pnpm, turbo, nx and yarn, which run the tests of several packages side by side.
use_npm jest@30.5.2 vitest@4.1.12 mocha@12.0.3 tape@5.11.0
use_npm @yarnpkg/cli-dist@4.19.0
use_workspace_tools
export YARN_ENABLE_TELEMETRY=0
workspaces_project
ln -s "${modules:?}/node_modules" node_modules

of_one=(failed adds 'costs nothing' passed chatters 'has no lines' adds 'stands alone' counts skipped prints refunds)
expect "${of_one[@]}" "${of_one[@]}" "${of_one[@]}" "${of_one[@]}"

# reads_every_package COMMAND
reads_every_package() {
    agrees '*' 'counts failed passed skipped' "$1"
    same "$1: the packages are told apart" "$(jq '[.failed_tests[] | [.name, .suite]] | unique | length' "${scratch:?}/gate.json")" 8
    explains 'it costs 1'
}

reads_every_package 'pnpm -r --no-bail --workspace-concurrency 4 test'
side_by_side=$(jq -c 'map([.name, .suite]) | sort' "$scratch/tests.json")
reads_every_package 'pnpm -r --no-bail --workspace-concurrency 1 test'
same 'pnpm names the tests alike either way' "$(jq -c 'map([.name, .suite]) | sort' "$scratch/tests.json")" "$side_by_side"
reads_every_package 'turbo run test --continue'
reads_every_package 'CI=1 GITHUB_ACTIONS=true turbo run test --continue'
reads_every_package 'nx run-many -t test'
reads_every_package 'CI=1 GITHUB_ACTIONS=true nx run-many -t test'
reads_every_package 'nx run-many -t test --output-style=stream'

rm node_modules
jq 'del(.packageManager)' package.json >edited && mv edited package.json
yarn install >/dev/null
reads_every_package 'yarn workspaces foreach --all --parallel --interlaced --jobs 4 --verbose run test'
