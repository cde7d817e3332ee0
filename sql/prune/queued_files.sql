SELECT p.issue_id, i.key, p.folder, p.name FROM pending_removals p CROSS JOIN issues i ON i.id = p.issue_id
