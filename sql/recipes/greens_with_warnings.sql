-- Runs that are done, and the signals raised on the way.
SELECT r.issue, t.iteration, t.signals
FROM v_runs r JOIN v_ticks t USING (run_uid)
WHERE r.status = 'done' AND t.signals IS NOT NULL
ORDER BY r.issue, t.tick
