INSERT INTO test_results (tick_id, gate, ordinal, name, status, duration_ms, message, suite, variant) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
