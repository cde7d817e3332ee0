INSERT INTO test_marks (tick_id, gate, ordinal, name, mark, suite, variant) VALUES (?, ?, ?, ?, ?, ?, ?)
