(raw_string_literal) @string

(function_definition
  declarator: (reference_declarator (function_declarator declarator: (_) @name parameters: (_) @parameters))
  body: (_) @body) @function
[(class_specifier name: (_) @name body: (_) @body) (struct_specifier name: (_) @name body: (_) @body)] @item @export
(namespace_definition name: (_)? @name body: (_) @body) @item

((call_expression function: (qualified_identifier) @skip)
  (#eq? @skip "doctest::skip"))
(catch_clause) @branch

(throw_statement) @failure
(function_definition "virtual") @abstract

; A type that holds nothing, such as an allocator, is rightly equal to itself, and leaves the parameter unnamed.
((function_definition
  declarator: (function_declarator declarator: (_) @_name parameters: (_) @_parameters)
  body: (_) @_body) @blind_equality
  (#match? @_name "operator\\s*==$")
  (#match? @_parameters "&\\s*\\w+\\s*\\)")
  (#match? @_body "^\\{\\s*return true\\b"))

; What tests check. The patterns that C has too are in checks.scm.

(static_assert_declaration) @check
(for_range_loop right: (_) @cases) @case_loop
((call_expression function: (_) @_callee arguments: (_) @cases)
  (#match? @_callee "(^|::)(Values|ValuesIn|GENERATE)$"))
((try_statement body: (_) @swallowed (catch_clause) @_handler)
  (#match? @_handler "^catch\\s*\\(\\s*\\.\\.\\.\\s*\\)\\s*\\{\\s*\\}$")
  (#not-match? @swallowed "\\b(EXPECT_|ASSERT_|CHECK|FAIL|ADD_FAILURE|assert)"))
((call_expression
  function: (identifier) @_macro
  arguments: (argument_list . (identifier) @mocked_owner . [(identifier) @mocked_name (call_expression function: (_) @mocked_name)]))
  (#any-of? @_macro "EXPECT_CALL" "ON_CALL"))

; Functions that run only if their test uses their name

(init_declarator declarator: (identifier) @local_function value: (lambda_expression) @local_function)
