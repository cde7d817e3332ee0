; What can fail a test, beyond the calls that are named like assertions

((infix_expression (identifier) @_operator) @check
  (#match? @_operator "^should"))
((annotation) @check
  (#match? @check "^@Test\\s*\\(\\s*expected"))

; Checks that cannot fail their test

((try_expression (block) @swallowed (catch_block) @_handler)
  (#match? @_handler "^catch\\s*\\([^)]*\\b(Throwable|Error|Assertion\\w*Error)\\b")
  (#not-match? @_handler "\\b(throw|assert\\w*|fail|return|should\\w*)\\b|\\w = "))
((block (call_expression . (identifier) @_callee . (annotated_lambda) @swallowed))
  (#eq? @_callee "runCatching"))
(block (return_expression) (_) @unreachable)
((if_expression) @unreachable
  (#match? @unreachable "^if\\s*\\(false\\)"))

; Functions that run only if their test uses their name

(block (function_declaration name: (_) @local_function (function_body) @local_function))
(block (property_declaration (variable_declaration . (identifier) @local_function) (lambda_literal) @local_function))

; Tables of cases

((for_statement "in" . (_) @cases) @case_loop)
((call_expression (navigation_expression . (_) @cases (identifier) @_method .) (annotated_lambda)) @case_loop
  (#eq? @_method "forEach"))
((annotation) @cases
  (#match? @cases "^@(Value|Csv|Method)Source"))

; Mocks, as MockK and Mockito set them up

((call_expression
  . (identifier) @_callee
  [(annotated_lambda (lambda_literal (call_expression (navigation_expression . (identifier) @mocked_owner (identifier) @mocked_name .))))
   (value_arguments (value_argument (call_expression (navigation_expression . (identifier) @mocked_owner (identifier) @mocked_name .))))])
  (#any-of? @_callee "every" "coEvery" "whenever" "`when`"))
