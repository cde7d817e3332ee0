SELECT id, key, last_tick, run_count FROM issues WHERE key = ?1
