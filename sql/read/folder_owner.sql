SELECT issue_id FROM output_folders WHERE path = ?1
