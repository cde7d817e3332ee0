INSERT INTO runs (
    issue_id, uid, run_id, began_order, started_at, repository, enabled, max_iterations, gate_output_max_bytes, source,
    wraps, knobs, gate_plan, previous_uid, previous_digest, record_sha256, record_implementer, record_pull_request,
    digest_version,
    status, tick_count, iteration_count, last_iteration, first_green, title, pull_request, implementer, last_commit,
    updated_at, active_order, input_tokens, cached_tokens, cache_write_tokens, output_tokens, cost_nano_usd,
    costed_ticks, digest, baseline
) VALUES (
    ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
    ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?
)
