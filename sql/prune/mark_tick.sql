UPDATE ticks SET evidence = 'pruned', evidence_bytes = 0 WHERE id = ?1
