; The outline

(comment) @comment
[(string_literal) (char_literal)] @string
(number_literal) @number

(function_definition
  declarator: [(function_declarator declarator: (_) @name parameters: (_) @parameters)
               (pointer_declarator declarator: (function_declarator declarator: (_) @name parameters: (_) @parameters))
               (pointer_declarator declarator: (pointer_declarator
                 declarator: (function_declarator declarator: (_) @name parameters: (_) @parameters)))]
  body: (_) @body) @function

; Tests are written with macros, which the grammar reads in several ways. These patterns take the macro's call in each
; of its forms, and go on to the block after it.

; GoogleTest, Unity, CppUTest and Criterion: `TEST(Cart, Adds) { … }`.
([(function_declarator declarator: (identifier) @_macro parameters: (parameter_list . (_) @suite . (_) @name))
  (call_expression function: (identifier) @_macro arguments: (argument_list . (identifier) @suite . (identifier) @name))]
  @test @test_code
  (#match? @_macro "^(TEST(_F|_P)?|TYPED_TEST(_P)?|IGNORE_TEST|Test)$")
  (#set! name-prefix "DISABLED_")
  (#set! continues-to-block))
; Catch2 and doctest: `TEST_CASE("adds") { … }`.
((call_expression function: (identifier) @_macro arguments: (argument_list (string_literal) @name)) @test @test_code
  (#match? @_macro "^(TEST_CASE(_METHOD|_FIXTURE)?|SCENARIO)$")
  (#set! continues-to-block))
; Boost.Test and Check: `START_TEST(adds) { … }`.
((function_definition
  [(type_identifier) @_macro (function_declarator declarator: (identifier) @_macro parameters: (parameter_list . (_) @name))]
  (parenthesized_declarator (identifier) @name)?) @test
  (#match? @_macro "^(BOOST_(AUTO|FIXTURE)_TEST_CASE|START_TEST)$"))
; Unity and cmocka know a test by its name.
((function_definition declarator: (function_declarator declarator: (identifier) @name)) @test
  (#match? @name "^test(_|[A-Z])"))

(preproc_include path: (string_literal) @imported_module)
[(function_definition) (declaration) (type_definition)] @export
((function_declarator declarator: (identifier) @main)
  (#eq? @main "main"))

((call_expression function: (identifier) @_macro) @assertion
  (#match? @_macro "^(assert|c[kr]_assert|ASSERT|EXPECT|REQUIRE|CHECK|TEST_ASSERT|BOOST_(CHECK|REQUIRE|TEST))"))

; Skipped tests

([(identifier) (type_identifier)] @skip
  (#match? @skip "^(DISABLED_\\w+|GTEST_SKIP|TEST_IGNORE(_MESSAGE)?|IGNORE_TEST|cr_skip_test)$"))
((call_expression function: (identifier) @skip)
  (#eq? @skip "SKIP"))
; This turns off every `assert` of the file.
((preproc_def name: (identifier) @skip)
  (#eq? @skip "NDEBUG")
  (#set! file-has "\\bassert\\s*\\("))
; Catch2 hides a test that has one of these tags.
((call_expression function: (identifier) @_macro arguments: (argument_list (string_literal) @skip))
  (#match? @_macro "^(TEST_CASE|SCENARIO)")
  (#match? @skip "\\[(\\.|!hide|!mayfail|!shouldfail)"))

[(if_statement) (switch_statement) (conditional_expression)] @branch
; An include guard is no condition.
([(preproc_if condition: (_) @_condition) (preproc_ifdef name: (_) @_condition)] @branch
  (#not-match? @_condition "_H(PP)?_*$"))

; Placeholders

((call_expression function: (identifier) @_callee) @failure
  (#eq? @_callee "assert"))

; Suppressions

((comment) @suppression
  (#match? @suppression "NOLINTBEGIN|clang-format off")
  (#set! covers "rest-of-file")
  (#set! rules "NOLINTBEGIN\\(([\\w., -]+)\\)"))
((comment) @suppression
  (#match? @suppression "NOLINT(NEXTLINE)?\\b|cppcheck-suppress")
  (#set! rules "(?:NOLINT\\w*\\(|cppcheck-suppress +)([\\w.,-]+)(?:\\)|\\s|$)"))
((preproc_call) @suppression
  (#match? @suppression "^#\\s*pragma\\s+((GCC|clang)\\s+diagnostic\\s+ignored|warning\\s*\\(\\s*(disable|suppress))")
  (#set! covers "rest-of-file"))

; The preprocessor has not run, so correct code is full of small errors: a macro where a type or an attribute belongs,
; or one that is followed by a block. No test and no mark is lost in an error that is a few words long.
(MISSING) @harmless_error
((ERROR) @harmless_error
  (#match? @harmless_error "^[\\w\\s,.*&:;=<>#\"()\\[\\]{}+-]{0,200}$"))
; In C, a row of macros with their blocks is one long error, inside which each of them is parsed.
(ERROR . (call_expression) . (compound_statement)) @harmless_error
