-- A keel record has no time, so it is never old.
SELECT id, issue_id FROM runs WHERE (?1 IS NULL OR issue_id = ?1) AND (?2 IS NULL OR coalesce(updated_at, started_at) <= ?2)
