SELECT tree, parents, subject, author, committed_at, branch, dirty, files_known FROM git_facts WHERE tick_id = ?1
