SELECT t.issue_id, t.tick FROM ticks t
WHERE NOT EXISTS (SELECT 1 FROM runs WHERE id = t.run) AND (?1 IS NULL OR t.issue_id = ?1)
  AND EXISTS (SELECT 1 FROM issues WHERE id = t.issue_id)
