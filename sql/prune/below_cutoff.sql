SELECT id, issue_id, tick, evidence_bytes FROM ticks WHERE issue_id = ?1 AND tick < ?2 AND evidence = 'kept'
