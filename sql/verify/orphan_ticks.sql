SELECT tick FROM ticks t WHERE issue_id = ?1 AND NOT EXISTS (SELECT 1 FROM runs WHERE id = t.run)
