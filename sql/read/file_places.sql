SELECT f.name, f.kept, o.path, f.local_name
FROM files f LEFT JOIN output_folders o ON o.id = f.folder_id WHERE f.tick_id = ?1 ORDER BY f.ordinal
