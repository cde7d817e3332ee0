INSERT OR IGNORE INTO pending_removals (issue_id, folder, name) VALUES (?1, ?2, ?3)
