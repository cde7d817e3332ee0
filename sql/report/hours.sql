-- How many runs were last active in each hour, by their status and verdict.
SELECT substr(r.updated_at, 1, 13) || ':00:00Z' AS hour, r.status, {summed_verdict} AS newest_verdict,
       {audited_branch} AS is_audited_branch, count(*) AS runs
FROM runs r
WHERE r.updated_at IS NOT NULL AND {filter}
GROUP BY hour, r.status, newest_verdict, is_audited_branch
ORDER BY hour
