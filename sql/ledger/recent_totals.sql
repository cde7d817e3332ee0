-- The totals that the recent ticks of issue ?1 stated, newest first. A forked session may continue
-- any of them. Rows of zeros are skipped, because they say nothing about a session.
SELECT stated_input_tokens, stated_cached_tokens, stated_cache_write_tokens, stated_output_tokens, stated_cost_nano_usd
FROM ticks CROSS JOIN usage ON usage.tick_id = ticks.id
WHERE ticks.issue_id = ?1 AND ticks.tick > ?2 - 32 AND session_id IS NOT NULL
  AND (stated_input_tokens > 0 OR stated_cached_tokens > 0 OR stated_output_tokens > 0 OR stated_cost_nano_usd > 0)
ORDER BY ticks.tick DESC
