SELECT id, issue_id, tick, evidence_bytes, evidence FROM ticks WHERE run = ?1
