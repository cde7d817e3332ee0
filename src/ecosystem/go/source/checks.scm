; What can fail a test, beyond the calls that are named like assertions

((call_expression function: (selector_expression) @_callee arguments: (argument_list . (_))) @check
  (#match? @_callee "^(\\w{1,2}|test|suite|\\w+\\.T\\(\\)|\\w+\\.t)\\.(Errorf?|Fatalf?)$"))
; The methods of a testify suite, and of `assert.New(t)` or `is.New(t)`.
((call_expression function: (selector_expression) @_callee) @check
  (#match? @_callee "^(s|suite|is|a|r|req|must)\\.(Require\\(\\)\\.)?(Not|No)?(Equal\\w*|True|False|Nil|Err(or\\w*)?|Len|Contains|Empty|Panics)$"))
; A function that is handed the test can fail it.
((call_expression arguments: (argument_list . (identifier) @_tester)) @implicit_check
  (#any-of? @_tester "t" "tb"))

; A file that is only built for some platforms or tags.
((comment) @conditional_skip
  (#match? @conditional_skip "^//go:build ")
  (#not-match? @conditional_skip "^//go:build ignore\\s*$"))

; Checks that cannot fail their test

(statement_list (return_statement) (_) @unreachable)
((if_statement condition: (_) @_condition consequence: (_) @unreachable)
  (#match? @_condition "^false\\b"))

; Functions that run only if their test uses their name

(short_var_declaration
  left: (expression_list . (identifier) @local_function .) right: (expression_list . (func_literal) @local_function .))

; Tables of cases

(for_statement (range_clause right: (_) @cases)) @case_loop

; Mocks, as testify and gomock set them up

((call_expression
  function: (selector_expression operand: (identifier) @mocked_owner field: (_) @_method)
  arguments: (argument_list . (interpreted_string_literal) @mocked_name))
  (#eq? @_method "On"))
((selector_expression
  operand: (call_expression function: (selector_expression operand: (_) @mocked_owner field: (_) @_method))
  field: (_) @mocked_name)
  (#eq? @_method "EXPECT"))

; An example is checked by the compiler and by its printed output, and a fuzz test looks for a panic.

((function_declaration name: (_) @smoke_test)
  (#match? @smoke_test "^(Example|Fuzz)"))
((var_spec name: (identifier) @smoke_test)
  (#eq? @smoke_test "_"))
((function_declaration name: (_) @not_a_test parameters: (_) @_parameters)
  (#match? @not_a_test "^Test")
  (#not-match? @_parameters "^\\(\\s*\\w*\\s*\\*\\w*\\.?T\\s*\\)$"))
