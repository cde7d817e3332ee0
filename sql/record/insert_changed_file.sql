INSERT INTO changed_files (tick_id, ordinal, path, change, source, added, removed) VALUES (?, ?, ?, ?, ?, ?, ?)
