-- The sessions that a fork may have come from, newest first. Zeros say nothing of where a session stood.
SELECT stated_input_tokens, stated_cached_tokens, stated_cache_write_tokens, stated_output_tokens, stated_cost_nano_usd
FROM ticks CROSS JOIN usage ON usage.tick_id = ticks.id
WHERE ticks.issue_id = ?1 AND ticks.tick > ?2 - 32 AND session_id IS NOT NULL
  AND (stated_input_tokens > 0 OR stated_cached_tokens > 0 OR stated_output_tokens > 0 OR stated_cost_nano_usd > 0)
ORDER BY ticks.tick DESC
