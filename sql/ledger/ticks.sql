-- The ticks of run ?1 from position ?2 to ?3. The `has_` columns let the reader skip the queries
-- for parts that a tick does not have.
SELECT t.tick, t.id, t.position, t.evidence, t.tick_order, t.recorded_at, t.origin, t.iteration, t.step, t.status,
       t.commit_id, t.implementer, t.title, t.pull_request, t.redactions, t.failure, t.blocked,
       t.digest_version, t.digest,
       EXISTS (SELECT 1 FROM git_facts WHERE tick_id = t.id) AS has_git_facts,
       EXISTS (SELECT 1 FROM gates WHERE tick_id = t.id) AS has_gates,
       EXISTS (SELECT 1 FROM test_marks WHERE tick_id = t.id) AS has_test_marks,
       EXISTS (SELECT 1 FROM signals WHERE tick_id = t.id) AS has_signals,
       EXISTS (SELECT 1 FROM files WHERE tick_id = t.id) AS has_files,
       EXISTS (SELECT 1 FROM usage WHERE tick_id = t.id) AS has_usage,
       EXISTS (SELECT 1 FROM audits WHERE tick_id = t.id) AS has_audit,
       EXISTS (SELECT 1 FROM acceptances WHERE tick_id = t.id) AS has_acceptances,
       (SELECT sha256 FROM starts WHERE run = t.run AND position = t.position) AS start_sha256
FROM ticks t WHERE t.run = ?1 AND t.position BETWEEN ?2 AND ?3 ORDER BY t.position
