SELECT path FROM output_folders WHERE issue_id = ?1 ORDER BY id DESC
