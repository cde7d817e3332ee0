-- A run's different warnings, each with their number. One of every kind comes before a second of any.
SELECT kind, detail, count(*) OVER () AS total
FROM (SELECT kind, detail, max(tick_order) AS newest FROM ({warnings}) WHERE run = ?1 GROUP BY kind, detail)
ORDER BY row_number() OVER (PARTITION BY kind ORDER BY newest DESC, detail), newest DESC, kind
LIMIT 8
