-- The commit of the first tick of run ?1 after position ?2 at which every gate with the id ?3 ran
-- and passed. A suspect green does not count as a fix.
SELECT t.commit_id FROM ticks t
WHERE t.run = ?1 AND t.position > ?2 AND (
    SELECT min(ok AND NOT skipped AND NOT not_run AND phase <> 'pre-merge') FROM gates WHERE tick_id = t.id AND gate = ?3
) AND NOT EXISTS (SELECT 1 FROM audits WHERE tick_id = t.id AND verdict = 'suspect')
ORDER BY t.position LIMIT 1
