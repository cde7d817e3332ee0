SELECT DISTINCT commit_id FROM ticks WHERE commit_id IS NOT NULL AND (?1 IS NULL OR issue_id = ?1)
