-- The greens that --require-sound refused. The output has the reasons until it is pruned.
SELECT issue, run_id, tick, iteration, output
FROM v_gates
WHERE gate = 'loopdb-audit' AND blocking
ORDER BY issue, tick
