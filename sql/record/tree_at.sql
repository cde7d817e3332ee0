SELECT g.tree FROM ticks t JOIN git_facts g ON g.tick_id = t.id WHERE t.run = ?1 AND t.position = ?2
