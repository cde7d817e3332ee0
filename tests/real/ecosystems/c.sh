# shellcheck shell=bash
# Checks a CMake project, with GoogleTest cases that ctest runs.
use_debian cmake g++ make libgtest-dev
begin cmake build
write calc.cc <<<'int add(int a, int b) { return a * b; }'
write tests/calc_test.cc <<'END'
#include <gtest/gtest.h>
int add(int a, int b);

TEST(Calc, Adds) { EXPECT_EQ(add(2, 3), 5); }
TEST(Calc, KeepsZero) { EXPECT_EQ(add(0, 0), 0); }
END
write CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(calc CXX)
enable_testing()
include(GoogleTest)
add_executable(calc_test tests/calc_test.cc calc.cc)
target_link_libraries(calc_test gtest gtest_main)
gtest_discover_tests(calc_test)
END
check 'cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error' \
    "replace calc.cc 'a * b' 'a + b'" \
    'replace tests/calc_test.cc 5 6' \
    "replace tests/calc_test.cc '{ EXPECT' '{ GTEST_SKIP(); EXPECT'" \
    "replace CMakeLists.txt 'tests(calc_test)' 'tests(calc_test TEST_FILTER *Zero)'"
