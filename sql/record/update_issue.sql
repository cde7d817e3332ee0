UPDATE issues SET last_tick = ?2, run_count = ?3 WHERE id = ?1
