; What can fail a test, beyond the calls that are named like assertions

((call function: (attribute) @_callee) @check
  (#match? @_callee "^(pytest\\.deprecated_call|\\w+\\.(fnmatch|re_match)_lines)$"))

; Checks that cannot fail their test

((try_statement body: (_) @swallowed (except_clause) @_handler)
  (#match? @_handler "^except(\\s*:|\\b[^:]*\\b(AssertionError|Exception|BaseException)\\b)")
  (#not-match? @_handler "\\b(raise|assert\\w*|fail|append)\\b"))
((with_statement (with_clause) @_context body: (_) @swallowed)
  (#match? @_context "\\bsuppress\\([^)]*\\b(AssertionError|Exception|BaseException)\\b"))
; A tuple is true whatever it holds: `assert (total == 5, "message")`.
(assert_statement . (tuple (_))) @swallowed
(block (return_statement) (_) @unreachable)
((if_statement condition: (_) @_condition consequence: (_) @unreachable)
  (#any-of? @_condition "False" "0"))

; Functions that run only if their test uses their name

(function_definition body: (block (function_definition name: (_) @local_function body: (_) @local_function)))

; Tables of cases

(for_statement right: (_) @cases) @case_loop
((call function: (_) @_callee arguments: (argument_list . (_) . (_) @cases))
  (#match? @_callee "(^|\\.)parametrize$"))
((call function: (_) @_callee arguments: (argument_list . (_) @cases))
  (#match? @_callee "^parameterized(\\.expand)?$"))
((keyword_argument name: (_) @_key value: (_) @cases)
  (#any-of? @_key "params" "argvalues")
  (#set! file-has "\\bpytest\\b"))

; Mocks

((call function: (_) @_callee arguments: (argument_list . (string) @mocked_name))
  (#match? @_callee "(^|\\.)(patch|setattr)$"))
((call function: (_) @_callee arguments: (argument_list . [(identifier) (attribute)] @mocked_owner . (string) @mocked_name))
  (#match? @_callee "(^|\\.)(patch\\.object|setattr)$"))
((assignment left: (attribute object: (_) @mocked_owner attribute: (_) @mocked_name) right: (_) @_value)
  (#match? @_value "^(lambda\\b|(\\w+\\.)?(Magic|Async)?Mock\\()"))

; What is named like a test, and is none or need not assert

((decorated_definition (decorator) @_decorator (function_definition name: (_) @not_a_test))
  (#match? @_decorator "\\b(fixture|route|property|abstractmethod)\\b"))
((function_definition name: (_) @smoke_test parameters: (_) @_parameters)
  (#match? @_parameters "\\bbenchmark\\b"))
((decorated_definition (decorator) @_decorator (function_definition name: (_) @smoke_test))
  (#match? @_decorator "^@(hypothesis\\.)?given\\b|\\bfilterwarnings\\(.error"))
