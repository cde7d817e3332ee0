-- Whether run ?2 of issue ?1 has or once had the digest ?3, or a note in its place says so.
SELECT EXISTS (SELECT 1 FROM runs WHERE uid = ?2 AND digest = ?3)
    OR EXISTS (SELECT 1 FROM absent_runs WHERE issue_id = ?1 AND uid = ?2 AND digest = ?3)
    OR EXISTS (SELECT 1 FROM runs r JOIN ticks t ON t.run = r.id WHERE r.uid = ?2 AND t.digest = ?3)
