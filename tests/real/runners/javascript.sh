# shellcheck shell=bash
# Checks the readers of node:test, tape, jest, vitest, mocha and bun.
use_bun
use_npm jest@30.5.2 vitest@4.1.12 mocha@12.0.3 tape@5.11.0
ln -s "${modules:?}/node_modules" node_modules

# enter RUNNER TEST_SCRIPT
enter() {
    jq -n --arg test "$2" '{scripts: {$test}}' | write "${scratch:?}/javascript/$1/package.json"
    cd "$scratch/javascript/$1" || exit
}
assert="const assert = require('node:assert');"
mend='s/2 \* 3/2 + 3/'
from_jest='.[0].testResults[].assertionResults[] | {name: .title, status: (.status | sub("pending|todo"; "skipped"))}'

enter node 'node --test test/*.js'
javascript_project "$assert const { describe, it } = require('node:test');" it.todo
junit_truth 'node --test --test-reporter=junit test/*.js >results.xml' results.xml
for command in 'npm test' {,'FORCE_COLOR=1 '}'node --test --test-reporter='{tap,spec}' test/*.js'; do
    agrees node:test 'counts failed passed skipped' "$command"
    explains '6 !== 5' 'it costs 1'
done
for reporter in tap spec; do
    keeps_its_tests "node --test --test-reporter=$reporter test/*.js" test/cart.test.js "$mend"
done
does_not_load 'node --test --test-reporter=tap broken/*.js' noSuchFunction
does_not_load 'node --test --test-reporter=spec broken/*.js' 'test failed'

enter tape 'tape cart.js'
write cart.js <<'END'
require('tape')('cart', (t) => { t.equal(2 * 3, 5, 'adds'); t.ok(true, 'opens'); t.skip('prints'); t.end(); });
END
fails 'npm test' adds
same "tape's counts" "$(jq -c .tests "$scratch/gate.json")" '{"total":3,"passed":1,"failed":1,"skipped":1}'

enter jest 'jest test/'
javascript_project "$assert" it.todo
{ jest test/ --json 2>/dev/null || true; } | truth "$from_jest"
for command in 'npm test' 'jest test/ --colors' 'jest test/ --maxWorkers 2'; do
    agrees jest 'counts failed' "$command"
    explains 'it costs 1' 'test/cart.test.js:3'
done
agrees jest 'counts failed passed skipped' 'jest test/ --verbose'
keeps_its_tests 'jest test/ --verbose' test/cart.test.js "$mend"
does_not_load 'jest broken/' noSuchFunction

enter vitest 'vitest run test/'
javascript_project "import assert from 'node:assert'; import { describe, it } from 'vitest';" it.todo mjs
vitest run test/ --reporter=json --outputFile=results.json >/dev/null 2>&1 || true
truth "$from_jest" <results.json
for command in 'npm test' 'FORCE_COLOR=1 vitest run test/' 'vitest run test/ --reporter=dot'; do
    agrees vitest 'counts failed' "$command"
    explains 'it costs 1' 'test/cart.test.mjs:3'
done
agrees vitest 'counts failed passed skipped' 'vitest run test/ --reporter=verbose'
keeps_its_tests 'vitest run test/ --reporter=verbose' test/cart.test.mjs "$mend"
does_not_load 'vitest run broken/' noSuchFunction

enter mocha mocha
javascript_project "$assert" it
mocha --reporter json --reporter-option output=results.json >/dev/null || true
truth '.[0] | (.passes[] | {name: .title, status: "passed"}), (.failures[] | {name: .title, status: "failed"}),
    (.pending[] | {name: .title, status: "skipped"})' <results.json
for command in 'npm test' 'mocha --color' 'mocha --parallel --jobs 2'; do
    agrees mocha 'counts failed passed skipped' "$command"
    explains '6 !== 5' 'it costs 1'
done
agrees mocha 'counts failed' 'mocha --reporter dot'
keeps_its_tests mocha test/cart.test.js "$mend"
does_not_load 'mocha broken' noSuchFunction

enter bun 'bun test test/'
javascript_project "import assert from 'node:assert'; import { describe, it } from 'bun:test';" it.todo mjs
junit_truth 'bun test test/ --reporter=junit --reporter-outfile=results.xml' results.xml
for command in 'npm test' 'FORCE_COLOR=1 bun test test/' 'GITHUB_ACTIONS=true bun test test/'; do
    agrees 'bun test' 'counts failed passed skipped' "$command"
    explains '6 !== 5' 'it costs 1'
done
# Under a coding agent, bun names only the tests that fail.
agrees 'bun test' 'counts failed' 'CLAUDECODE=1 bun test test/'
keeps_its_tests 'bun test test/' test/cart.test.mjs "$mend"
does_not_load 'bun test broken/' noSuchFunction
