-- The runs that may have the verdict ?5, the most recently active first.
--
-- The first part finds the runs whose row has that verdict. The second finds those whose row is out
-- of date, because release 1.0 wrote to it last. Both must repeat the expression of the index
-- `runs_by_verdict` to use it. The third finds those of the newest ?6 runs whose last tick lists
-- reasons from earlier work, or was sent back. A tick that was sent back has an audit, but leaves
-- no verdict in the row.
SELECT r.id, r.active_order, r.uid FROM runs r
WHERE CASE WHEN summed_ticks IS tick_count THEN verdict ELSE '' END = ?5 AND (?4 IS NULL OR r.status = ?4) AND {filter}
UNION ALL
SELECT r.id, r.active_order, r.uid FROM runs r
WHERE CASE WHEN summed_ticks IS tick_count THEN verdict ELSE '' END = '' AND (?4 IS NULL OR r.status = ?4) AND {filter}
UNION ALL
SELECT r.id, r.active_order, r.uid
FROM (SELECT r.id FROM runs r WHERE {filter} ORDER BY r.active_order DESC, r.uid DESC LIMIT ?6) recent
CROSS JOIN runs r ON r.id = recent.id
WHERE r.summed_ticks IS r.tick_count AND r.verdict IS NOT ?5 AND (?4 IS NULL OR r.status = ?4)
  AND EXISTS (SELECT 1 FROM ticks t CROSS JOIN audits a ON a.tick_id = t.id
              WHERE t.run = r.id AND t.position = r.tick_count
                AND (r.verdict IS NULL OR instr(a.checks, '"still_open"')))
ORDER BY active_order DESC, uid DESC
