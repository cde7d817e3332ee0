SELECT path, change, source, added, removed FROM changed_files WHERE tick_id = ?1 ORDER BY ordinal
