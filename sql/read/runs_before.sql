SELECT id FROM runs WHERE issue_id = ?1 AND began_order <= ?2 AND (began_order < ?2 OR uid < ?3)
ORDER BY began_order DESC, uid DESC
