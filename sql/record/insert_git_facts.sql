INSERT INTO git_facts (
    tick_id, run, clean_iteration, tree, parents, subject, author, committed_at, branch, dirty, files_known
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
