UPDATE totals SET evidence_bytes = evidence_bytes + ?1 WHERE id = 1
