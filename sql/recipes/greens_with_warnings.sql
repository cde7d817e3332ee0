-- Runs that are done, and the ticks at which they raised a warning.
SELECT r.issue, t.tick, t.signals
FROM v_runs r JOIN v_ticks t USING (run_uid)
WHERE r.status = 'done' AND EXISTS (
    SELECT 1 FROM json_each('["dirty-tree", "history-rewritten", "gate-weakened", "nothing-judged",
                              "passed-with-error", "tests-removed", "test-file-deleted"]')
    WHERE instr(t.signals, value)
)
ORDER BY r.issue, t.tick
