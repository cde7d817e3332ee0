-- The ticks and starts that still have their evidence. If ?1 is not null, only that issue's count.
SELECT i.key, r.uid, t.position, t.digest, t.recorded_at AS stamp
FROM ticks t CROSS JOIN runs r ON r.id = t.run JOIN issues i ON i.id = r.issue_id
WHERE t.issue_id BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62) AND t.evidence <> 'pruned'
UNION ALL
SELECT i.key, r.uid, s.position, s.sha256, CASE s.position WHEN 0 THEN r.started_at ELSE t.recorded_at END
FROM runs r CROSS JOIN starts s ON s.run = r.id JOIN issues i ON i.id = r.issue_id
LEFT JOIN ticks t ON t.run = s.run AND t.position = s.position
WHERE r.issue_id BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62) AND s.evidence_bytes IS NOT NULL
