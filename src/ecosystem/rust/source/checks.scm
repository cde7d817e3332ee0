; What can fail a test, beyond the calls that are named like assertions

((attribute_item) @check
  (#match? @check "^#\\[\\s*(should_panic|test_case\\b[^\\]]*=>)"))
((field_expression field: (_) @implicit_check)
  (#any-of? @implicit_check "unwrap" "expect" "unwrap_err" "expect_err"))
(try_expression "?" @implicit_check)
; A project's own macro may assert.
((macro_invocation macro: (_) @implicit_check)
  (#not-match? @implicit_check "assert|^(e?print(ln)?|dbg|format|vec|write(ln)?|todo|matches|json|include_str)$"))

; Checks that cannot fail their test

((let_declaration pattern: "_" value: (call_expression function: (_) @_callee) @swallowed)
  (#match? @_callee "catch_unwind$"))
(block (expression_statement (return_expression)) [(expression_statement) (macro_invocation)] @unreachable)
((if_expression condition: (boolean_literal) @_condition consequence: (_) @unreachable)
  (#eq? @_condition "false"))

; Functions that run only if their test uses their name

(block (function_item name: (_) @local_function body: (_) @local_function))
(let_declaration pattern: (identifier) @local_function value: (closure_expression) @local_function)

; Tables of cases

(for_expression value: (_) @cases) @case_loop
((attribute (identifier) @_name arguments: (_) @case_row)
  (#any-of? @_name "case" "test_case"))
((attribute (scoped_identifier path: (identifier) @_name) arguments: (_) @case_row)
  (#eq? @_name "case"))

; Mocks, as mockall sets them up

((call_expression function: (field_expression value: (identifier) @mocked_owner field: (_) @mocked_name))
  (#match? @mocked_name "^expect_"))

; A test that only has to compile: it declares items or spells out a type. And a property is what its function returns.

((function_item name: (_) @smoke_test body: (_) @_body)
  (#match? @_body "(?m)^\\s*(fn|struct|enum|impl|trait|const _|let _\\w*:) |^\\s*\\w+::<.*>\\(\\);"))
((function_item name: (_) @smoke_test return_type: (_) @_type)
  (#match? @_type "^(bool|TestResult|(\\w+::)*Result\\b)"))
((token_tree "fn" . (identifier) @smoke_test . (token_tree) . "->"))

; A file of tests that is only built for some platforms or features

((inner_attribute_item) @conditional_skip
  (#match? @conditional_skip "^#!\\[\\s*cfg\\s*\\(")
  (#not-match? @conditional_skip "\\(\\s*test\\s*\\)"))
