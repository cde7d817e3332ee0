SELECT id FROM runs WHERE issue_id = ?1 ORDER BY began_order, uid
