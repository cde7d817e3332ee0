SELECT evidence_bytes FROM totals WHERE id = 1
