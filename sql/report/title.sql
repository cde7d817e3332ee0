-- The title to show for run ?1: its own, else that of its start if it has no tick yet, else the
-- newest title of its issue.
SELECT coalesce(r.title, (
    SELECT document ->> '$.labels.title' FROM starts WHERE run = r.id AND r.tick_count = 0 AND json_valid(document)
), (
    SELECT title FROM runs WHERE issue_id = r.issue_id AND title IS NOT NULL ORDER BY began_order DESC LIMIT 1
))
FROM runs r WHERE r.id = ?1
