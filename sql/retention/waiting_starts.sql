-- The starts of runs with no tick whose output is kept, oldest first, of issue ?1 if given.
SELECT r.id, r.started_at, s.evidence_bytes FROM runs r CROSS JOIN starts s ON s.run = r.id
WHERE r.tick_count = 0 AND r.started_at > '' AND s.evidence_bytes IS NOT NULL AND (?1 IS NULL OR +r.issue_id = ?1)
ORDER BY r.started_at
