INSERT INTO gate_output (tick_id, gate, ordinal, text) VALUES (?, ?, ?, ?)
