SELECT gate, name, status, duration_ms, message, suite, variant FROM test_results WHERE tick_id = ?1 ORDER BY gate, ordinal
