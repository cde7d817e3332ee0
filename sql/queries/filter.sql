-- Whether run `r` is within --since (?1), --until (?2) and --implementer (?3). Queries put it in place of {filter}.
-- A run that only holds an acceptance is within no filter.
r.wraps <> 'loopdb-accept'
AND (?1 IS NULL OR coalesce(r.updated_at, r.started_at) >= ?1)
AND (?2 IS NULL OR coalesce(r.updated_at, r.started_at) <= ?2)
AND (?3 IS NULL OR r.implementer = ?3 OR EXISTS (SELECT 1 FROM ticks WHERE run = r.id AND implementer = ?3))
