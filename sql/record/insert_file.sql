INSERT INTO files (tick_id, ordinal, name, bytes, sha256, kept, folder_id, local_name) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
