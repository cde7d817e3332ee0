-- Whether run `r` is a turn under the hook that has a tick. A run that only inherited a turn's start is none.
-- Quotes inside JSON text are escaped, so only the keys can match. Queries put it in place of {hook_turn}.
r.tick_count > 0
AND EXISTS (SELECT 1 FROM starts
            WHERE run = r.id AND instr(document, '"is_a_turn":true') AND instr(document, '"inherited_from":null'))
