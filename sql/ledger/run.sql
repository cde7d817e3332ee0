-- The head and the summary of the run in row ?1.
SELECT i.key AS issue, r.uid, r.run_id, r.began_order, r.started_at, r.repository,
       r.enabled, r.max_iterations, r.gate_output_max_bytes, r.source, r.wraps,
       r.knobs, r.gate_plan, r.previous_uid, r.previous_digest,
       r.record_sha256, r.record_implementer, r.record_pull_request,
       (SELECT sha256 FROM starts WHERE run = r.id AND position = 0) AS start_sha256, r.digest_version,
       r.status, r.tick_count, r.iteration_count, r.last_iteration, r.first_green,
       r.title, r.pull_request, r.implementer, r.last_commit, r.updated_at, r.active_order,
       r.input_tokens, r.cached_tokens, r.cache_write_tokens, r.output_tokens, r.cost_nano_usd, r.costed_ticks,
       r.digest, r.baseline, r.verdict, r.branch, r.summed_ticks IS r.tick_count AS is_summed
FROM runs r JOIN issues i ON i.id = r.issue_id
WHERE r.id = ?1
