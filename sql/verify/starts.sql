-- Starts that no head or tick holds, or whose output is not numbered and sized as they say, of issue ?1 if given.
SELECT r.issue_id, (SELECT tick FROM ticks WHERE run = r.id AND position = max(min(s.position, r.tick_count), 1)) AS tick
FROM starts s CROSS JOIN runs r ON r.id = s.run JOIN issues i ON i.id = r.issue_id
WHERE (?1 IS NULL OR r.issue_id = ?1) AND (s.position NOT BETWEEN 0 AND r.tick_count OR (
    SELECT coalesce(s.evidence_bytes, 0) <> total(length(CAST(parts AS BLOB))) OR min(gate) <> 0 OR max(gate) >= count(*)
    FROM start_output WHERE run = s.run AND position = s.position
))
