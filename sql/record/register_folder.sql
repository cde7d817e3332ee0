INSERT INTO output_folders (issue_id, path) VALUES (?1, ?2)
ON CONFLICT (path) DO UPDATE SET issue_id = issue_id RETURNING id
