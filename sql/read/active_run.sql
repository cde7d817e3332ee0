-- The run that holds the issue's newest tick.
SELECT id FROM runs WHERE issue_id = ?1 AND tick_count > 0 ORDER BY active_order DESC, uid DESC LIMIT 1
