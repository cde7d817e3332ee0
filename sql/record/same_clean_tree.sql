SELECT t.position FROM git_facts g JOIN ticks t ON t.id = g.tick_id
WHERE g.run = ?1 AND substr(g.tree, 1, 10) = substr(?2, 1, 10) AND g.clean_iteration = 1 AND g.tree = ?2
ORDER BY g.tick_id DESC LIMIT 3
