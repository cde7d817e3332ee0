-- The tests that have failed most often.
SELECT name, count(*) AS failures, count(DISTINCT issue) AS issues
FROM v_tests
WHERE status = 'failed'
GROUP BY name
ORDER BY failures DESC, name
LIMIT 20
