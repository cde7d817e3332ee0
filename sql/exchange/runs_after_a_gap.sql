-- The runs of shard ?2 of remote ?1 that follow a run which neither the store nor any remote was ever seen to have.
SELECT DISTINCT r.id
FROM remote_copies c CROSS JOIN runs r ON r.uid = c.uid
WHERE c.remote = ?1 AND c.shard = ?2 AND c.path BETWEEN ?3 AND ?3 || '~' AND r.previous_uid NOT NULL
  AND NOT EXISTS (SELECT 1 FROM remote_copies WHERE uid = r.previous_uid)
  AND NOT EXISTS (SELECT 1 FROM runs WHERE uid = r.previous_uid)
  AND NOT EXISTS (SELECT 1 FROM absent_runs WHERE issue_id = r.issue_id AND uid = r.previous_uid)
