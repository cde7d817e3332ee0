INSERT INTO test_marks (tick_id, gate, ordinal, name, mark) VALUES (?, ?, ?, ?, ?)
