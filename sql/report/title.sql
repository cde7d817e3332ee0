SELECT coalesce(r.title, (
    SELECT title FROM runs WHERE issue_id = r.issue_id AND title IS NOT NULL ORDER BY began_order DESC LIMIT 1
))
FROM runs r WHERE r.id = ?1
