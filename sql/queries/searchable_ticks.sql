-- The ticks that have something to search, newest first. If ?1 is not null, only that issue's
-- count.
SELECT t.run, t.position
FROM ({ticks}) found CROSS JOIN ticks t ON t.id = found.tick_id
WHERE ?1 IS NULL OR t.issue_id = ?1
ORDER BY t.tick_order DESC, t.id DESC
