SELECT (SELECT sha256 FROM starts WHERE run = r.id AND position = 0), i.key, r.* FROM runs r JOIN issues i ON i.id = r.issue_id WHERE r.id = ?1
