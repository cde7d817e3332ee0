; What can fail a test, beyond the calls that are named like assertions

((member_call_expression name: (name) @implicit_check)
  (#match? @implicit_check "^(throws\\w*|addToAssertionCount)$"))
((member_call_expression name: (name) @_name) @not_a_check
  (#eq? @_name "expectNotToPerformAssertions"))

; A test that says that it asserts nothing

((member_call_expression name: (name) @smoke_test)
  (#eq? @smoke_test "expectNotToPerformAssertions"))
([(comment) (attribute)] @smoke_test
  (#match? @smoke_test "(?i)DoesNotPerformAssertions|@expectedException"))

; Checks that cannot fail their test

((try_statement body: (_) @swallowed (catch_clause) @_handler)
  (#match? @_handler "^catch\\s*\\(([^)]*[\\\\| ])?(Throwable|Exception|AssertionFailedError|ExpectationFailedException)\\b")
  (#not-match? @_handler "\\b(throw|assert\\w*|expect|fail)\\b"))
(compound_statement (return_statement) [(expression_statement) (foreach_statement)] @unreachable)
((if_statement condition: (_) @_condition body: (_) @unreachable)
  (#any-of? @_condition "(false)" "(0)"))

; Functions that run only if their test uses their name

(expression_statement
  (assignment_expression
    left: (variable_name (name) @local_function) right: [(anonymous_function) (arrow_function)] @local_function))

; Tables of cases. A provider is named in an attribute or a comment.

(foreach_statement . (_) @cases) @case_loop
((attribute . (_) @_name parameters: (_) @cases)
  (#match? @_name "DataProvider$"))
((attribute . (_) @_name parameters: (_) @case_row)
  (#match? @_name "TestWith$"))
((comment) @cases
  (#match? @cases "@dataProvider"))
((member_call_expression object: (_) @_test name: (name) @_method arguments: (_) @cases)
  (#eq? @_method "with")
  (#match? @_test "^(it|test)\\("))
(yield_expression) @case_row

; Mocks, as PHPUnit and Mockery set them up

((member_call_expression
  object: [(variable_name) @mocked_owner (member_call_expression object: (variable_name) @mocked_owner)]
  name: (name) @_method
  arguments: (arguments . (argument) @mocked_name))
  (#any-of? @_method "method" "shouldReceive"))
