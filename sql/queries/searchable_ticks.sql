SELECT t.run, t.position
FROM (SELECT tick_id FROM gate_output UNION SELECT tick_id FROM test_marks) found CROSS JOIN ticks t ON t.id = found.tick_id
WHERE ?1 IS NULL OR t.issue_id = ?1
ORDER BY t.tick_order DESC, t.id DESC
