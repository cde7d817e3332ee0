-- Whether run `r` is a turn under the hook and has a tick. A run that only inherited a turn's start
-- is not a turn. Searching the JSON as text is safe, because quotes inside its strings are escaped.
-- Queries put it in place of {hook_turn}.
r.tick_count > 0
AND EXISTS (SELECT 1 FROM starts
            WHERE run = r.id AND instr(document, '"is_a_turn":true') AND instr(document, '"inherited_from":null'))
