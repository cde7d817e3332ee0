# shellcheck shell=bash
# Checks the readers of GoogleTest and ctest.
use_debian cmake g++ make libgtest-dev
c_project
cmake -S . -B build >/dev/null
cmake --build build >/dev/null

junit_truth 'build/cart_test --gtest_output=xml:results.xml' results.xml
truth '.[0][] | .name |= sub("DISABLED_"; "")' <"${scratch:?}/tests.json"
for flags in '' --gtest_color=yes --gtest_print_time=0 --gtest_shuffle; do
    agrees GoogleTest 'counts failed passed skipped' "build/cart_test $flags"
    explains 'Which is: 6' 'it costs 1' cart_test.cc:2
done
agrees GoogleTest counts 'build/cart_test --gtest_brief=1'

junit_truth 'ctest --test-dir build --output-junit ../results.xml' results.xml
for flags in '' '-j 2' --verbose --output-on-failure; do
    agrees ctest 'counts failed passed skipped' "ctest --test-dir build $flags"
done
explains 'Which is: 6' 'it costs 1'
rm build/cart_test
does_not_load 'ctest --test-dir build -R cart' 'Not Run'
