SELECT gate, name, suite, variant, mark FROM test_marks WHERE tick_id = ?1 ORDER BY gate, ordinal
