-- The next tick of run ?1 after position ?2 at which gate ?3 ran, and every gate of that id passed. A suspect green
-- fixed nothing.
SELECT t.commit_id FROM ticks t
WHERE t.run = ?1 AND t.position > ?2 AND (
    SELECT min(ok AND NOT skipped AND NOT not_run AND phase <> 'pre-merge') FROM gates WHERE tick_id = t.id AND gate = ?3
) AND NOT EXISTS (SELECT 1 FROM audits WHERE tick_id = t.id AND verdict = 'suspect')
ORDER BY t.position LIMIT 1
