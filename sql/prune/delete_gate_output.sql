DELETE FROM gate_output WHERE tick_id = ?1
