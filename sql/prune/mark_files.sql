UPDATE files SET kept = 0 WHERE tick_id = ?1 AND kept RETURNING bytes
