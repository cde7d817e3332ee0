-- The runs that may have the verdict ?5, the most recently active first: those whose row says so, and those that
-- release 1.0 has written to since. Both parts read the index `runs_by_verdict`, whose expression they must repeat.
SELECT r.id, r.active_order, r.uid FROM runs r
WHERE CASE WHEN summed_ticks IS tick_count THEN verdict ELSE '' END = ?5 AND (?4 IS NULL OR r.status = ?4) AND {filter}
UNION ALL
SELECT r.id, r.active_order, r.uid FROM runs r
WHERE CASE WHEN summed_ticks IS tick_count THEN verdict ELSE '' END = '' AND (?4 IS NULL OR r.status = ?4) AND {filter}
ORDER BY active_order DESC, uid DESC
