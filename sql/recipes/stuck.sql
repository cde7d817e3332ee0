-- What is stuck: the unfinished runs whose issue has had no run done since.
SELECT issue, status, iterations, budget, updated_at
FROM v_runs r
WHERE status <> 'done' AND NOT imported
  AND NOT EXISTS (SELECT 1 FROM v_runs WHERE issue = r.issue AND status = 'done' AND updated_at >= r.updated_at)
ORDER BY updated_at
