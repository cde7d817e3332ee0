SELECT r.id FROM runs r WHERE r.issue_id = ?4 AND {filter} ORDER BY r.began_order DESC, r.uid DESC
