SELECT t.commit_id FROM git_facts g JOIN ticks t ON t.id = g.tick_id
WHERE g.run = ?1 AND substr(g.tree, 1, 10) = substr(?2, 1, 10) AND g.tree = ?2 LIMIT 1
