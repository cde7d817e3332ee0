; What can fail a test, beyond the calls that are named like assertions

; tape, AVA, tap and Node's own runner assert through the test's argument.
((call_expression function: (member_expression object: (identifier) @_tester property: (_) @_method)) @check
  (#match? @_tester "^(s*[0-9]?t{1,2}[0-9]?|test|tap|assert)$")
  (#match? @_method "^(ok|not[A-Z]\\w*|not|is|true|false|truthy|falsy|like|has\\w*|regex|match\\w*|\\w*[eE]quals?|\\w*[sS]ame|throws\\w*|rejects|doesNot\\w+|error|ifError|snapshot|type|pass)$"))
; `throws` was a reserved word in old engines, so tests that still run there write `t['throws'](…)`.
((call_expression function: (subscript_expression object: (identifier) index: (string) @_method)) @check
  (#match? @_method "^.throws.$"))
((call_expression function: (identifier) @_callee) @check
  (#match? @_callee "^(ok|eq|equal|(deep|strict|deepStrict|not\\w*)Equal|throws|rejects)$"))
; These fail if a callback is not called, is called with an error, or if an element is missing.
((call_expression function: (_) @_callee) @implicit_check
  (#match? @_callee "^((\\w+\\.)?(get|find)(All)?By[A-Z]\\w*|waitFor\\w*|done|reject|\\w+\\.plan)$"))
((arguments (identifier) @implicit_check)
  (#any-of? @implicit_check "done" "reject"))
((call_expression arguments: (arguments . (identifier) @_tester)) @implicit_check
  (#eq? @_tester "t"))
((comment) @smoke_test
  (#match? @smoke_test "@ts-expect-error"))
; An `expect(…)` that no matcher follows asserts nothing, unless the file has an `expect` that needs none.
((expression_statement (call_expression function: (identifier) @_callee arguments: (arguments . (_) .)) @not_a_check)
  (#eq? @_callee "expect")
  (#set! file-has "\\)\\s*\\.(to|not)|@jest/globals|vitest|chai|bun:test"))

; Checks that cannot fail their test

((try_statement body: (_) @swallowed handler: (_) @_handler)
  (#not-match? @_handler "\\b(throw|expect|assert\\w*|should|fail|done|reject|push|t\\.\\w+)\\b"))
(statement_block (return_statement) [(expression_statement) (for_in_statement) (try_statement)] @unreachable)
((if_statement condition: (_) @_condition consequence: (_) @unreachable)
  (#any-of? @_condition "(false)" "(0)"))

; Functions that run only if their test uses their name

(function_declaration name: (_) @local_function body: (_) @local_function)
(variable_declarator name: (identifier) @local_function value: [(arrow_function) (function_expression)] @local_function)

; Tables of cases

(for_in_statement right: (_) @cases) @case_loop
((call_expression function: (member_expression object: (_) @cases property: (_) @_method)) @case_loop
  (#eq? @_method "forEach"))
((call_expression function: (member_expression) @_callee arguments: (_) @cases)
  (#match? @_callee "^(it|test|describe)(\\.\\w+)?\\.(each|for)$"))
((call_expression function: (call_expression function: (member_expression) @_callee)) @case_loop
  (#match? @_callee "^describe(\\.\\w+)?\\.(each|for)$"))

; Mocks

((call_expression
  function: (member_expression
    object: (call_expression function: (_) @_spy arguments: (arguments . (_) @mocked_owner . (string) @mocked_name))
    property: (_) @_method))
  (#match? @_spy "(^|\\.)(spyOn|stub)$")
  (#match? @_method "^(mock(Return|Resolved|Implementation)|returns|resolves|callsFake)"))
((call_expression function: (_) @_callee arguments: (arguments . (_) @mocked_owner . (string) @mocked_name . (_)))
  (#match? @_callee "(^|\\.)mock\\.method$"))
((assignment_expression left: (member_expression object: (_) @mocked_owner property: (_) @mocked_name) right: (_) @_value)
  (#match? @_value "^(jest|vi)\\.fn\\("))
((call_expression
  function: (member_expression
    object: [(identifier) @mocked_name (member_expression object: (_) @mocked_owner property: (_) @mocked_name)]
    property: (_) @_method))
  (#match? @_method "^mock(Return|Resolved)Value"))
