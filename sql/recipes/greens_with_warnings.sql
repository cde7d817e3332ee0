-- Runs that are done, and the ticks at which they raised a warning.
SELECT r.issue, t.tick, t.signals
FROM v_runs r JOIN v_ticks t USING (run_uid)
WHERE r.status = 'done' AND t.warnings > 0
ORDER BY r.issue, t.tick
