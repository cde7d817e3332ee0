SELECT id, key, last_tick, run_count FROM issues WHERE id = ?1
