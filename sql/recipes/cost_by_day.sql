-- What each day cost, and how many of its ticks stated no cost.
SELECT substr(recorded_at, 1, 10) AS day, round(sum(cost_usd), 2) AS usd, count(*) - count(cost_usd) AS unknown
FROM v_ticks
WHERE recorded_at IS NOT NULL
GROUP BY day
ORDER BY day
