-- What is stuck: the issues whose most recently active run is not done.
SELECT issue, status, iterations, budget, updated_at
FROM v_runs r
WHERE status <> 'done' AND updated_at = (SELECT max(updated_at) FROM v_runs WHERE issue = r.issue)
ORDER BY updated_at
