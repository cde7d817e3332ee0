-- Up to eight distinct warnings of run ?1, and how many it has in all. One warning of each kind
-- comes before a second of any kind.
SELECT kind, detail, count(*) OVER () AS total
FROM (SELECT kind, detail, max(tick_order) AS newest FROM ({warnings}) WHERE run = ?1 GROUP BY kind, detail)
ORDER BY row_number() OVER (PARTITION BY kind ORDER BY newest DESC, detail), newest DESC, kind
LIMIT 8
