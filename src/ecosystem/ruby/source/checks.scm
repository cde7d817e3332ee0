; What can fail a test, beyond the calls that are named like assertions

((call method: (identifier) @_method) @check
  (#match? @_method "^(should(_not)?|flunk|it_behaves_like|include_examples)$"))
; `allow(…).to` sets up a stub, and asserts nothing.
((call receiver: (call method: (identifier) @_method)) @not_a_check
  (#any-of? @_method "allow" "allow_any_instance_of"))
; Nor does an `expect(…)` that no matcher follows.
([(body_statement (call !receiver method: (identifier) @_method arguments: (argument_list . (_) .)) @not_a_check)
  (block_body (call !receiver method: (identifier) @_method arguments: (argument_list . (_) .)) @not_a_check)]
  (#eq? @_method "expect"))

; Checks that cannot fail their test. A plain `rescue` does not catch a failed assertion.

(([(begin (rescue) @_handler) (body_statement (rescue) @_handler)] @swallowed)
  (#match? @_handler "^rescue[^\\n]*\\b(Exception|ExpectationNotMetError|Assertion)\\b")
  (#not-match? @_handler "\\b(raise|expect|assert\\w*|flunk|fail)\\b"))
(body_statement [(return) (next)] (call) @unreachable)
[(if condition: (false) consequence: (_) @unreachable) (if_modifier body: (_) @unreachable condition: (false))]

; Functions that run only if their test uses their name

(assignment left: (identifier) @local_function right: (lambda) @local_function)
((assignment left: (identifier) @local_function right: (call !receiver method: (identifier) @_method block: (_) @local_function))
  (#any-of? @_method "lambda" "proc"))

; Tables of cases

((call receiver: (_) @cases method: (identifier) @_method block: (_)) @case_loop
  (#any-of? @_method "each" "each_pair" "each_with_index"))

; Mocks

((call
  receiver: (call method: (identifier) @_allow arguments: (argument_list . (_) @mocked_owner))
  arguments: (argument_list .
    (call
      receiver: [(call arguments: (argument_list . (simple_symbol) @mocked_name))
                 (call receiver: (call arguments: (argument_list . (simple_symbol) @mocked_name)))]
      method: (identifier) @_answer)))
  (#match? @_allow "^(allow|expect)(_any_instance_of)?$")
  (#eq? @_answer "and_return"))
((call receiver: (_) @mocked_owner method: (identifier) @_method arguments: (argument_list . (simple_symbol) @mocked_name))
  (#any-of? @_method "stub" "stubs"))
