SELECT id, key, last_tick, run_count FROM issues ORDER BY key
