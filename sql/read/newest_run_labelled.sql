SELECT id FROM runs WHERE issue_id = ?1 AND run_id = ?2 ORDER BY began_order DESC, uid DESC LIMIT 1
