SELECT id FROM runs ORDER BY began_order, uid
