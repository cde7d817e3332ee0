SELECT issue_id, i.key, folder, name FROM pending_removals CROSS JOIN issues i ON i.id = issue_id
