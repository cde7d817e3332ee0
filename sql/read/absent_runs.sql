SELECT uid, run_id, digest, reason FROM absent_runs WHERE issue_id = ?1 ORDER BY uid, digest
