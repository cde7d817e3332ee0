; What can fail a test, beyond the calls that are named like assertions

((element_value_pair key: (_) @_key) @check
  (#any-of? @_key "expected" "expectedExceptions"))
((element_value_pair key: (_) @implicit_check)
  (#eq? @implicit_check "timeout"))

; Checks that cannot fail their test

((try_statement body: (_) @swallowed (catch_clause) @_handler)
  (#match? @_handler "^catch\\s*\\([^)]*\\b(Throwable|Error|Assertion\\w*Error)\\b")
  (#not-match? @_handler "\\b(throw|assert\\w*|fail|return|add)\\b|\\w = "))
((if_statement condition: (_) @_condition consequence: (_) @unreachable)
  (#eq? @_condition "(false)"))
((block (if_statement) @_exit (_) @unreachable)
  (#match? @_exit "^if\\s*\\(true\\)[\\s{]*return;"))

; Functions that run only if their test uses their name

(local_variable_declaration
  declarator: (variable_declarator name: (_) @local_function value: (lambda_expression) @local_function))

; Tables of cases. A provider is named by a string.

(enhanced_for_statement value: (_) @cases) @case_loop
((annotation name: (_) @_name arguments: (_) @cases)
  (#match? @_name "(Value|Csv|Method|Field)Source$"))
((method_declaration (modifiers) @_modifiers body: (_) @cases)
  (#match? @_modifiers "@(Parameterized\\.)?(Parameters|DataProvider)\\b"))

; Mocks, as Mockito sets them up

((method_invocation
  name: (_) @_name
  arguments: (argument_list . (method_invocation object: (identifier) @mocked_owner name: (_) @mocked_name)))
  (#any-of? @_name "when" "given"))
((method_invocation
  object: (method_invocation name: (_) @_name arguments: (argument_list . (identifier) @mocked_owner))
  name: (_) @mocked_name)
  (#eq? @_name "when"))

; A factory returns its tests.

((method_declaration (modifiers) @_modifiers name: (_) @smoke_test)
  (#match? @_modifiers "@(TestFactory|Timeout)\\b"))
