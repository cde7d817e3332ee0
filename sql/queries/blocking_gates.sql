-- The ten gates that blocked the most iterations.
SELECT g.gate AS name, count(DISTINCT t.id) AS iterations, count(DISTINCT t.run) AS runs
FROM gates g CROSS JOIN ticks t ON t.id = g.tick_id CROSS JOIN runs r ON r.id = t.run
WHERE NOT g.ok AND NOT g.not_run AND g.phase <> 'pre-merge' AND g.on_fail NOT IN ('suggest', 'warn') AND t.iteration IS NOT NULL
  AND {filter}
GROUP BY g.gate ORDER BY iterations DESC, g.gate LIMIT 10
