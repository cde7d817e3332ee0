-- The runs that a person should look at, the most recently active first, and whether a later run of the issue is done.
-- keel records filed under `unassigned` have nothing to do with each other.
WITH chosen AS (
    SELECT r.id, r.issue_id, r.status, r.began_order, r.active_order, r.tick_count, r.iteration_count, r.last_iteration,
           max(CASE WHEN r.status = 'done' THEN r.began_order END) OVER (PARTITION BY r.issue_id) AS newest_done
    FROM runs r
    WHERE {filter} AND {counted} AND (r.status <> 'unknown' OR r.record_sha256 IS NULL)
)
SELECT c.id, c.status,
       coalesce(c.newest_done > c.began_order, 0) AND c.issue_id IS NOT (SELECT id FROM issues WHERE key = 'unassigned')
FROM chosen c
WHERE c.status <> 'done'
   OR c.id IN (SELECT t.run FROM signals s CROSS JOIN ticks t ON t.id = s.tick_id WHERE s.level = 'warning')
   OR c.tick_count > c.iteration_count AND EXISTS (SELECT 1 FROM ({red_steps}))
ORDER BY c.active_order DESC, c.id DESC
