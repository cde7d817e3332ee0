SELECT coalesce(r.title, (
    SELECT document ->> '$.labels.title' FROM starts WHERE run = r.id AND r.tick_count = 0 AND json_valid(document)
), (
    SELECT title FROM runs WHERE issue_id = r.issue_id AND title IS NOT NULL ORDER BY began_order DESC LIMIT 1
))
FROM runs r WHERE r.id = ?1
