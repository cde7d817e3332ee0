(comment) @comment
(string) @string
[(integer) (float)] @number

(function_definition name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(class_definition name: (_) @name body: (_) @body) @group
((function_definition name: (_) @name) @test
  (#match? @name "^test"))
(decorator) @attribute
(assignment ":" @annotation type: (_) @annotation)
(typed_parameter ":" @annotation type: (_) @annotation)
(typed_default_parameter ":" @annotation type: (_) @annotation)
(function_definition "->" @annotation return_type: (_) @annotation)
(expression_statement . (string) @inner_doc .)

; Tests in a source file. A name is not enough, since `test_connection(url)` may be source.
((module
  [(function_definition name: (_) @name parameters: (_) @_parameters body: (_) @_body) @test_code
   (decorated_definition
     (function_definition name: (_) @name parameters: (_) @_parameters body: (_) @_body) @test_code)])
  (#match? @name "^test_")
  (#eq? @_parameters "()")
  (#match? @_body "\\b(assert|raises)\\b"))
((module
  [(function_definition name: (_) @name body: (_) @_body) @test_code
   (decorated_definition (function_definition name: (_) @name body: (_) @_body) @test_code)])
  (#match? @name "^test_")
  (#match? @_body "\\b(assert|raises)\\b")
  (#set! file-has "\\bpytest\\b"))
((module
  [(class_definition body: (_) @_body) @test_code
   (decorated_definition (class_definition body: (_) @_body) @test_code)])
  (#match? @test_code "^class\\s+(Test|\\w+\\s*\\([^)]*TestCase\\b)")
  (#match? @_body "\\bassert")
  (#match? @_body "\\bdef test"))

; `if __name__ == "__main__":` is a test if it checks something, or starts a runner.
((module (if_statement condition: (_) @name) @item)
  (#match? @name "^__name__\\s*=="))
((module (if_statement condition: (_) @name) @test_code)
  (#match? @name "^__name__\\s*==")
  (#match? @test_code "(?m)(^|:)\\s*assert\\b|\\b(unittest|pytest)\\.main\\b"))

[(import_statement) (import_from_statement)] @imported_module
(module [(function_definition) (class_definition) (decorated_definition)] @export)

(assert_statement) @assertion
((call function: [(identifier) @_callee (attribute attribute: (_) @_callee)]) @assertion
  (#match? @_callee "^(assert|raises$)"))
