SELECT max(began_order) FROM runs WHERE issue_id = ?1 AND began_order < 0
