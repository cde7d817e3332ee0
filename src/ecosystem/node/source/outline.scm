(comment) @comment
[(string) (template_string) (regex)] @string
(number) @number

(function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(method_definition name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function parameters: (_)? @parameters body: (_) @body)
          (function_expression parameters: (_) @parameters body: (_) @body)]) @function
(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function parameters: (_)? @parameters body: (_) @body)
          (function_expression parameters: (_) @parameters body: (_) @body)]) @function
(generator_function_declaration name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(export_statement
  "default" @name
  value: [(arrow_function parameters: (_)? @parameters body: (_) @body)
          (function_expression parameters: (_) @parameters body: (_) @body)]) @function
; A field of a class, or a property of an object that is declared or exported as a whole.
(class_body
  (_ [(property_identifier) (private_property_identifier)] @name
     value: (arrow_function parameters: (_)? @parameters body: (_) @body)) @function)
([(variable_declarator value: (object (pair
    key: (property_identifier) @name
    value: [(arrow_function parameters: (_)? @parameters body: (_) @body)
            (function_expression parameters: (_) @parameters body: (_) @body)]) @function))
  (assignment_expression right: (object (pair
    key: (property_identifier) @name
    value: [(arrow_function parameters: (_)? @parameters body: (_) @body)
            (function_expression parameters: (_) @parameters body: (_) @body)]) @function))])
(class_declaration name: (_) @name body: (_) @body) @item

; `it("adds", …)`, also with `.skip`, `.each([…])` and the like before the title.
((call_expression function: (_) @_callee arguments: (arguments . [(string) (template_string)] @name)) @test
  (#match? @_callee "^(x?(it|test|specify)|fit|(t|Deno)\\.test)(\\.(skip|only|todo|fixme|fails|failing|concurrent|sequential|serial))*($|\\.(each|for|skipIf|runIf|if)\\s*[(`<])"))
; tape and tap nest a test through the argument of the test around it, as in `st.test("adds", (sst) => …)`.
((call_expression
  function: (_) @_callee
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function) (function_expression)])) @test
  (#match? @_callee "^(s*[0-9]?t{1,2}[0-9]?|tap|assert)\\.test$"))
((call_expression function: (_) @_callee arguments: (arguments . [(string) (template_string)] @name)) @group
  (#match? @_callee "^([xf]?describe|x?context|suite|test\\.describe)(\\.\\w+)*($|\\.\\w+\\s*[(`<])"))

; Tests in a source file: a block that only Vitest runs, or tests at the top of the file.
((program (if_statement condition: (_) @name) @test_code)
  (#match? @name "^\\(\\s*import\\.meta\\.vitest\\s*\\)$"))
((program
  (expression_statement
    (call_expression
      function: (_) @_callee
      arguments: (arguments . [(string) (template_string)] @name [(arrow_function) (function_expression)])) @test_code))
  (#match? @_callee "^(describe|it|test)(\\.(skip|only|todo))?$"))

; A path with no slash in it names an installed package.
([(import_statement source: (string) @imported_module) (export_statement source: (string) @imported_module)]
  (#match? @imported_module "/"))
((call_expression function: (_) @_callee arguments: (arguments . (string) @imported_module))
  (#any-of? @_callee "require" "import")
  (#match? @imported_module "/"))
(export_statement) @export
((assignment_expression left: (_) @_target) @export
  (#match? @_target "^(module\\.)?exports\\b"))

([(expression_statement (call_expression) @assertion)
  (await_expression (call_expression) @assertion)
  (return_statement (call_expression) @assertion)
  (arrow_function body: (call_expression) @assertion)]
  (#match? @assertion "^(assert\\w*|expect|console\\.assert)[.(]"))
