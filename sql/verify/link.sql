-- Whether the store holds the digest that a run took from the run before it, or a note of it.
SELECT EXISTS (SELECT 1 FROM runs WHERE uid = ?2 AND digest = ?3)
    OR EXISTS (SELECT 1 FROM absent_runs WHERE issue_id = ?1 AND uid = ?2 AND digest = ?3)
    OR EXISTS (SELECT 1 FROM runs r JOIN ticks t ON t.run = r.id WHERE r.uid = ?2 AND t.digest = ?3)
