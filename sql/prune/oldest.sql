-- The oldest kept tick but ?1, of issue ?2 if given.
SELECT id, issue_id, tick, evidence_bytes, recorded_at FROM ticks
WHERE evidence = 'kept' AND recorded_at >= ?3 AND id <> ?1 AND (?2 IS NULL OR +issue_id = ?2)
ORDER BY recorded_at, id LIMIT 1
