-- The steps with a blocking gate since the last iteration of run `c`. Queries put it in place of {red_steps}.
SELECT t.position, t.step FROM ticks t
WHERE t.run = c.id
  AND t.position > (SELECT position FROM ticks WHERE run = c.id AND iteration = c.last_iteration)
  AND EXISTS (SELECT 1 FROM gates
              WHERE tick_id = t.id AND NOT ok AND NOT not_run AND phase <> 'pre-merge' AND on_fail = 'block')
