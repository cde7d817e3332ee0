SELECT model, session_id, is_error, input_tokens, cached_tokens, cache_write_tokens, output_tokens, cost_nano_usd,
       stated_input_tokens, stated_cached_tokens, stated_cache_write_tokens, stated_output_tokens, stated_cost_nano_usd
FROM usage WHERE tick_id = ?1
