SELECT name, bytes, sha256 FROM files WHERE tick_id = ?1 ORDER BY ordinal
