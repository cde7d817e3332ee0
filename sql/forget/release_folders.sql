DELETE FROM output_folders WHERE issue_id IN (SELECT id FROM issues WHERE run_count = 0)
