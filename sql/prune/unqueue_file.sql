DELETE FROM pending_removals WHERE issue_id = ?1 AND folder = ?2 AND name = ?3
