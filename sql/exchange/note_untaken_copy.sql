-- Leaves a note in place of the run before run ?1, if that is a remote's copy which the store has
-- not taken. Such a copy is a run that was forgotten here, the other side of a fork, or a head that
-- was replaced.
INSERT OR IGNORE INTO absent_runs (issue_id, uid, digest, run_id, reason)
SELECT r.issue_id, r.previous_uid, r.previous_digest, coalesce(p.run_id, r.previous_uid),
       CASE c.state WHEN 'declined' THEN 'forgotten' WHEN 'forked' THEN 'diverged' ELSE 'replaced' END
FROM runs r CROSS JOIN remote_copies c ON c.uid = r.previous_uid LEFT JOIN runs p ON p.uid = r.previous_uid
WHERE r.uid = ?1 AND p.digest IS NOT r.previous_digest
  AND (c.state IN ('declined', 'forked') OR c.position = 0 AND c.digest = r.previous_digest)
  AND NOT EXISTS (SELECT 1 FROM ticks WHERE run = p.id AND digest = r.previous_digest)
