-- The faulty starts of the runs with ids from ?1 to ?2. A start is faulty if no head or tick holds
-- it, or if its output is not numbered and sized as its row says.
SELECT r.issue_id, (SELECT tick FROM ticks WHERE run = r.id AND position = max(min(s.position, r.tick_count), 1)) AS tick
FROM starts s CROSS JOIN runs r ON r.id = s.run JOIN issues i ON i.id = r.issue_id
WHERE s.run BETWEEN ?1 AND ?2 AND (s.position NOT BETWEEN 0 AND r.tick_count OR (
    SELECT coalesce(s.evidence_bytes, 0) <> total(length(CAST(parts AS BLOB))) OR min(gate) <> 0 OR max(gate) >= count(*)
    FROM start_output WHERE run = s.run AND position = s.position
))
