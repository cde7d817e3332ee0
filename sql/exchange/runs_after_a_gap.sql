-- The runs in shard ?2 of remote ?1 whose previous run was never seen, in the store or on any
-- remote. Only paths that begin with ?3 count.
SELECT DISTINCT r.id
FROM remote_copies c CROSS JOIN runs r ON r.uid = c.uid
WHERE c.remote = ?1 AND c.shard = ?2 AND c.path BETWEEN ?3 AND ?3 || '~' AND r.previous_uid NOT NULL
  AND NOT EXISTS (SELECT 1 FROM remote_copies WHERE uid = r.previous_uid)
  AND NOT EXISTS (SELECT 1 FROM runs WHERE uid = r.previous_uid)
  AND NOT EXISTS (SELECT 1 FROM absent_runs WHERE issue_id = r.issue_id AND uid = r.previous_uid)
