-- The ten gates that most often raised the signal `flaky`.
SELECT s.subject AS name, count(*) AS iterations, count(DISTINCT t.run) AS runs
FROM signals s CROSS JOIN ticks t ON t.id = s.tick_id CROSS JOIN runs r ON r.id = t.run
WHERE s.kind = 'flaky' AND s.subject IS NOT NULL AND {filter}
GROUP BY s.subject ORDER BY iterations DESC, s.subject LIMIT 10
