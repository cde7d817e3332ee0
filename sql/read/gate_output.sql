SELECT gate, text FROM gate_output WHERE tick_id = ?1 ORDER BY gate, ordinal
