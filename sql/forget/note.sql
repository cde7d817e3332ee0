INSERT OR IGNORE INTO absent_runs (issue_id, uid, digest, run_id, reason) VALUES (?1, ?2, ?3, ?4, ?5)
