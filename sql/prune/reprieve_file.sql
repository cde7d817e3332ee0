DELETE FROM pending_removals WHERE folder = ?1 AND name = ?2
