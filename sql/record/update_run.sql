UPDATE runs SET (
    status, tick_count, iteration_count, last_iteration, first_green, title, pull_request, implementer, last_commit,
    updated_at, active_order, input_tokens, cached_tokens, cache_write_tokens, output_tokens, cost_nano_usd,
    costed_ticks, digest, baseline
) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
WHERE id = ?
