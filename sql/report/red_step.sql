-- The position of the newest step after the last iteration of run `r` that has a blocking gate
-- which has not passed since. Queries put it in place of {red_step}.
SELECT t.position FROM ticks t CROSS JOIN gates g ON g.tick_id = t.id
WHERE t.run = r.id
  AND t.position > coalesce((SELECT position FROM ticks WHERE run = r.id AND iteration = r.last_iteration), 0)
  AND NOT g.ok AND NOT g.not_run AND g.phase <> 'pre-merge' AND g.on_fail NOT IN ('suggest', 'warn')
  AND NOT EXISTS (
      SELECT 1 FROM ticks later CROSS JOIN gates again ON again.tick_id = later.id
      WHERE later.run = t.run AND later.position > t.position AND again.gate = g.gate AND again.command IS g.command
        AND again.ok AND NOT again.skipped AND NOT again.not_run AND again.phase <> 'pre-merge'
  )
ORDER BY t.position DESC LIMIT 1
