-- The runs that have no tick but keep the output of their start, oldest first. If ?1 is not null,
-- only that issue's count.
SELECT r.id, r.started_at, s.evidence_bytes FROM runs r CROSS JOIN starts s ON s.run = r.id
WHERE r.tick_count = 0 AND r.started_at > '' AND s.evidence_bytes IS NOT NULL AND (?1 IS NULL OR +r.issue_id = ?1)
ORDER BY r.started_at
