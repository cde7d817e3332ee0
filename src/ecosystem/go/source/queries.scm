; The outline

(comment) @comment
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
[(int_literal) (float_literal)] @number

[(function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)
 (method_declaration name: (_) @name parameters: (_) @parameters body: (_) @body)] @function
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [(type_identifier) @owner
             (generic_type type: (_) @owner)
             (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])])))
([(function_declaration name: (_) @name) (method_declaration name: (_) @name)] @test
  (#match? @name "^(Test|Example|Fuzz)")
  (#not-eq? @name "TestMain"))
((call_expression
  function: (selector_expression field: (_) @_method)
  arguments: (argument_list . (interpreted_string_literal) @name . (func_literal))) @test
  (#eq? @_method "Run"))

(import_spec path: (_) @imported_module)

((call_expression function: (selector_expression) @_callee) @assertion
  (#match? @_callee "^((assert|require)\\.\\w+|(t|tb)\\.(Error|Fatal|Fail)\\w*)$"))

; Skipped tests

((call_expression function: (selector_expression) @skip)
  (#match? @skip "^(t|tb|b|f|\\w+\\.T\\(\\))\\.Skip(f|Now)?$"))
((comment) @skip
  (#match? @skip "^//go:build ignore\\s*$"))

[(if_statement) (expression_switch_statement) (type_switch_statement) (select_statement)] @branch

; Placeholders

((call_expression function: (_) @_callee) @failure
  (#any-of? @_callee "panic" "errors.New" "fmt.Errorf"))

; Suppressions. `nolint` lists linters, and not their rules.

((comment) @suppression
  (#match? @suppression "lint:file-ignore")
  (#set! covers "file")
  (#set! rules "file-ignore ([\\w,]+)"))
((source_file (comment) @suppression . (package_clause))
  (#match? @suppression "\\bnolint")
  (#set! covers "file"))
((comment) @suppression
  (#match? @suppression "\\b(nolint|nosec|lint:ignore)")
  (#set! rules "lint:ignore ([\\w,]+)"))

; Source that gets round its tests

((method_declaration name: (_) @_name body: (_) @_body) @blind_equality
  (#any-of? @_name "Equal" "Equals")
  (#match? @_body "^\\{\\s*return true\\b"))
((call_expression function: (selector_expression) @skips_its_caller)
  (#match? @skips_its_caller "^(t|tb|b)\\.Skip(f|Now)?$")
  (#set! file-has "\"testing\""))
((function_declaration name: (_) @_name body: (block (statement_list (expression_statement) @exit_at_startup)))
  (#eq? @_name "init")
  (#eq? @exit_at_startup "os.Exit(0)"))
