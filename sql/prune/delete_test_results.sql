DELETE FROM test_results WHERE tick_id = ?1
