# shellcheck shell=bash
# Checks the readers of rspec and minitest.
use_debian ruby-rspec ruby-minitest
ruby_project

{ rspec --format json --out results.json >/dev/null || true; }
truth '.[0].examples[] | {name: .full_description, status: (.status | sub("pending"; "skipped"))}' <results.json
for flags in '' '--format documentation' --force-color '--order rand'; do
    agrees rspec 'counts failed skipped' "rspec $flags"
    explains 'expected: 5' 'it costs 1' spec/cart_spec.rb:2
done
does_not_load 'rspec broken' no_such_function

# minitest has no report of its own, so its results are compared with what the tests are written to do.
expect failed test_adds test_costs_nothing passed test_chatters test_adds counts skipped test_prints
agrees minitest 'counts failed' 'ruby test/cart_test.rb'
explains 'Expected: 5' 'it costs 1' test/cart_test.rb:3
agrees minitest 'counts failed passed skipped' 'ruby test/cart_test.rb -v'
explains 'Expected: 5' 'it costs 1'
keeps_its_tests 'ruby test/cart_test.rb -v' test/cart_test.rb 's/2 \* 3/2 + 3/'
