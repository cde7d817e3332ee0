# shellcheck shell=bash
# Writes GoogleTest cases and ctest tests that pass, fail, are skipped or disabled, and crash.
c_project() {
    write cart_test.cc <<'END'
#include <gtest/gtest.h>
TEST(Cart, Adds) { EXPECT_EQ(2 * 3, 5); }
TEST(Cart, Chatters) { puts("[  FAILED  ] Other.Test (0 ms)"); }
TEST(Cart, Prints) { GTEST_SKIP() << "no printer"; }
TEST(Cart, DISABLED_Refunds) {}
TEST(Receipt, Adds) { printf("no end of line"); }
class Sizes : public testing::TestWithParam<int> {};
TEST_P(Sizes, AreSmall) { EXPECT_LT(GetParam(), 2) << "it costs 1"; }
INSTANTIATE_TEST_SUITE_P(Few, Sizes, testing::Values(1, 2));
END
    write CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(cart CXX)
enable_testing()
add_executable(cart_test cart_test.cc)
target_link_libraries(cart_test gtest gtest_main)
add_test(NAME cart COMMAND cart_test)
add_test(NAME "opens the till" COMMAND true)
add_test(NAME crashes COMMAND sh -c "echo it costs 1; kill -SEGV $$")
add_test(NAME prints COMMAND sh -c "exit 77")
add_test(NAME refunds COMMAND true)
set_tests_properties(prints PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(refunds PROPERTIES DISABLED ON)
END
}
