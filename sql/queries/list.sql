SELECT r.id FROM runs r WHERE {filter} AND (?4 IS NULL OR r.status = ?4)
ORDER BY r.active_order DESC, r.uid DESC LIMIT ?5
