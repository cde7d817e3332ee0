SELECT r.title FROM runs r
WHERE r.issue_id = (SELECT issue_id FROM runs WHERE id = ?1) AND r.title IS NOT NULL
ORDER BY r.began_order DESC LIMIT 1
