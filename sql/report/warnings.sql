-- A run's different warnings, each with their number. One of every kind comes before a second of any.
SELECT kind, level, subject, detail, count(*) OVER ()
FROM (SELECT s.kind, s.level, s.subject, s.detail, max(t.position) AS position
      FROM ticks t CROSS JOIN signals s ON s.tick_id = t.id
      WHERE t.run = ?1 AND s.level = 'warning'
      GROUP BY s.kind, s.detail)
ORDER BY row_number() OVER (PARTITION BY kind ORDER BY position DESC, detail), position DESC, kind
LIMIT 8
