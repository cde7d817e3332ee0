INSERT INTO issues (key, last_tick, run_count) VALUES (?, 0, 0)
