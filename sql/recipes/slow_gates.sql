-- Where the time goes, among the gates that loopdb ran.
SELECT gate, count(*) AS times, round(avg(duration_ms) / 1000, 1) AS mean_seconds, sum(timed_out) AS timeouts
FROM v_gates
WHERE duration_ms IS NOT NULL
GROUP BY gate
ORDER BY sum(duration_ms) DESC
