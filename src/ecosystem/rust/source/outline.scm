[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
[(integer_literal) (float_literal)] @number

(function_item name: (_) @name parameters: (_) @parameters body: (_) @body) @function
(mod_item name: (_) @name body: (_) @body) @group
(mod_item name: (_) @name @imported_module !body) @module_declaration
(impl_item "impl" @name type: (_) @name body: (_) @body) @item
(impl_item type: [(type_identifier) @owner (generic_type type: (_) @owner) (reference_type type: (_) @owner)])
(let_declaration ":" @annotation type: (_) @annotation)
(trait_item name: (_) @name body: (_) @body) @item
[(struct_item name: (_) @name)
 (enum_item name: (_) @name)
 (union_item name: (_) @name)
 (const_item name: (_) @name)
 (static_item name: (_) @name)
 (type_item name: (_) @name)
 (associated_type name: (_) @name)
 (function_signature_item name: (_) @name)
 (extern_crate_declaration name: (_) @name)
 (foreign_mod_item (extern_modifier) @name)] @item

(use_declaration argument: (_) @name) @import
(use_declaration argument: [(identifier) @import_name (scoped_identifier name: (_) @import_name)])
(use_list [(identifier) @import_name (scoped_identifier name: (_) @import_name)])
(use_as_clause alias: (identifier) @import_name)

(attribute_item) @attribute
(inner_attribute_item) @inner_attribute
[(line_comment outer: (_)) (block_comment outer: (_))] @doc
[(line_comment inner: (_)) (block_comment inner: (_))] @inner_doc

((attribute_item) @marks_test
  (#match? @marks_test "^#\\[\\s*(\\w+::)*(test|rstest|test_case|test_matrix|quickcheck|proptest|wasm_bindgen_test)\\s*[\\](=]"))
; `cfg(test)`, also as one of the conditions of an `all(…)`.
([(attribute_item) (inner_attribute_item)] @marks_test_code
  (#match? @marks_test_code "^#!?\\[\\s*cfg\\s*\\(\\s*(all\\s*\\(([^()]|\\(([^()]|\\([^()]*\\))*\\))*?\\b)?(doc)?test\\s*[,)]"))
((attribute_item) @build_condition
  (#match? @build_condition "^#\\[\\s*cfg\\s*\\(")
  (#not-match? @build_condition "\\btest\\b"))
((attribute (identifier) @_name value: (string_literal) @module_path)
  (#eq? @_name "path"))
((mod_item name: (_) @name body: (_) @_body) @test_code
  (#any-of? @name "test" "tests")
  (#match? @_body "#\\[(\\w+::)*(test|rstest)\\b"))

; Macros. The grammar does not parse their arguments, so tests in there, as in `proptest!`, are found by their tokens.

(macro_definition name: (_) @name) @macro
((macro_definition name: (_) @name) @test_code
  (#match? @test_code "#\\[(\\w+::)*test\\]"))
((attribute_item) @marks_source
  (#match? @marks_source "^#\\[macro_export"))
(source_file
  [(macro_invocation macro: [(identifier) @name (scoped_identifier name: (_) @name)] (token_tree) @body) @macro_call
   (expression_statement
     (macro_invocation macro: [(identifier) @name (scoped_identifier name: (_) @name)] (token_tree) @body)) @macro_call])
(declaration_list
  [(macro_invocation macro: [(identifier) @name (scoped_identifier name: (_) @name)] (token_tree) @body) @macro_call
   (expression_statement
     (macro_invocation macro: [(identifier) @name (scoped_identifier name: (_) @name)] (token_tree) @body)) @macro_call])
((macro_invocation macro: (_) @_macro) @test_code
  (#match? @_macro "(^|::)quickcheck$")
  (#match? @test_code "\\}$"))

((token_tree "fn" @function . (identifier) @name @function)
  (#set! continues-to-block))
((token_tree ["async" "pub"] @attribute . "fn"))
((token_tree "#" @attribute . (token_tree) @attribute))
((token_tree "#" @attribute . "!" . (token_tree) @attribute))
((token_tree "#" @marks_test . (token_tree) @marks_test @_attribute)
  (#match? @_attribute "^\\[(\\w+::)*test[\\](]"))

((macro_invocation macro: (identifier) @_macro) @assertion
  (#match? @_macro "^(debug_|prop_)?assert"))

; Files that are taken in by their path.
((macro_invocation macro: (identifier) @_macro (token_tree (string_literal) @imported_module))
  (#eq? @_macro "include"))
((attribute (identifier) @_name value: (string_literal) @imported_module)
  (#eq? @_name "path"))
