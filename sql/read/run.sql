SELECT i.key, r.* FROM runs r JOIN issues i ON i.id = r.issue_id WHERE r.id = ?1
