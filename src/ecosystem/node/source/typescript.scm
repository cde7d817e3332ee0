; These casts turn the type checker off for one value.
((as_expression "as" @suppression (predefined_type) @suppression @_type)
  (#eq? @_type "any"))
((as_expression (as_expression "as" @suppression (predefined_type) @suppression @_type))
  (#eq? @_type "unknown"))

(abstract_class_declaration) @abstract
(extends_clause value: (identifier) @superclass)

; The grammar does not know the variance of a type parameter, as in `Box<in out T>`.
(type_parameters (ERROR) @harmless_error)

; What only the type checker reads.
[(type_annotation) (type_arguments) (type_parameters)] @annotation
(as_expression "as" @annotation . _ @annotation)
(satisfies_expression "satisfies" @annotation . _ @annotation)
(non_null_expression "!" @annotation)
