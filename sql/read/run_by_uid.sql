SELECT id FROM runs WHERE uid = ?1
