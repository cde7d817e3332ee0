UPDATE ticks SET evidence_bytes = ?2 WHERE id = ?1
