; What can fail a test, beyond the calls that are named like assertions

; A project's own macro may assert, and a test with no framework returns or exits with a failure.
((expression_statement (call_expression function: (identifier) @implicit_check))
  (#match? @implicit_check "^([A-Z][A-Z0-9_]+|abort|exit|ok|is|test_cond)$")
  (#not-match? @implicit_check "ASSERT|EXPECT|CHECK|REQUIRE|FAIL|^(RUN_|UNITY_|SECTION|INFO|CAPTURE|SUCCEED|PASS|ON_CALL|TEST_[FP]$|TEST_CASE|GTEST_SKIP|TEST_IGNORE)"))
((call_expression function: (identifier) @_macro arguments: (argument_list . [(binary_expression) (call_expression) (unary_expression)] .)) @check
  (#eq? @_macro "TEST"))
((return_statement (_) @_value) @implicit_check
  (#not-match? @_value "^(0|NULL|nullptr|EXIT_SUCCESS)$"))

; Checks that cannot fail their test

((compound_statement (return_statement) (expression_statement) @unreachable) @_block
  (#not-match? @_block "\\bgoto\\b"))
([(if_statement condition: (_) @_condition consequence: (_) @unreachable) (preproc_if condition: (_) @_condition !alternative) @unreachable]
  (#any-of? @_condition "(0)" "(false)" "0"))

; Tables of cases. A loop counts through an array, which its body names.

(for_statement body: (_) @cases) @case_loop

; A function that is only named like a test runs if something calls or lists it. One that takes data is a helper.

((function_declarator declarator: (identifier) @called_by_hand)
  (#match? @called_by_hand "^test(_|[A-Z])"))
((function_declarator declarator: (identifier) @not_a_test parameters: (_) @_parameters)
  (#match? @not_a_test "^test(_|[A-Z])")
  (#not-match? @_parameters "^\\(\\s*(void(\\s*\\*\\*\\s*\\w+)?)?\\s*\\)$"))
