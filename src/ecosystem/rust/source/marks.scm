; Skipped tests

((attribute_item) @skip
  (#match? @skip "^#\\[\\s*(ignore\\b|cfg_attr\\s*\\(\\s*(test|all\\(\\s*\\))\\s*,\\s*ignore\\b)"))
((attribute_item) @skip
  (#match? @skip "^#\\[\\s*cfg\\s*\\(\\s*(any\\(\\s*\\)|false|FALSE)\\s*\\)"))
((attribute_item) @conditional_skip
  (#match? @conditional_skip "^#\\[\\s*cfg_attr\\s*\\([^\\]]*\\bignore\\b")
  (#not-match? @conditional_skip "^#\\[\\s*cfg_attr\\s*\\(\\s*(test|all\\(\\s*\\))\\s*,"))
((token_tree "#" @skip . (token_tree) @skip @_attribute)
  (#match? @_attribute "^\\[\\s*ignore\\b"))

[(if_expression) (match_arm)] @branch

; Placeholders

((macro_invocation macro: (identifier) @_macro) @placeholder
  (#eq? @_macro "todo"))
((token_tree (identifier) @placeholder @_macro . "!" . (token_tree) @placeholder)
  (#eq? @_macro "todo"))
((macro_invocation macro: (identifier) @_macro) @refusal
  (#eq? @_macro "unimplemented"))
((macro_invocation macro: (identifier) @_macro) @failure
  (#any-of? @_macro "panic" "bail"))
(trait_item) @abstract

; Suppressions

((attribute_item) @suppression
  (#match? @suppression "^#\\[\\s*(rustfmt\\b|(cfg_attr\\b[^\\]]*\\b)?(allow|expect)\\s*\\()")
  (#set! covers "next-node")
  (#set! rules "\\b(?:allow|expect)\\s*\\(([\\w:,\\s]+)"))
((inner_attribute_item) @suppression
  (#match? @suppression "^#!\\[\\s*(rustfmt\\b|(cfg_attr\\b[^\\]]*\\b)?(allow|expect)\\s*\\()")
  (#set! covers "item")
  (#set! rules "\\b(?:allow|expect)\\s*\\(([\\w:,\\s]+)"))

; Source that gets round its tests

((impl_item trait: (_) @_trait body: (declaration_list (function_item name: (_) @_name body: (_) @_body) @blind_equality))
  (#match? @_trait "PartialEq")
  (#eq? @_name "eq")
  (#match? @_body "^\\{\\s*(return\\s+)?true\\b"))
(struct_item name: (_) @empty_type !body)

((block (attribute_item) @only_under_test . [(let_declaration) (expression_statement)] @_statement)
  (#eq? @only_under_test "#[cfg(test)]")
  (#match? @_statement "^(let|return)\\b|^(if\\b|\\{)(?s:.*)\\breturn\\b"))
