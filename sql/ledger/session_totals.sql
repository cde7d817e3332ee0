-- The last totals that session ?2 stated under issue ?1. Rows of zeros are skipped, because an
-- agent that crashes as it starts states zeros, whatever its session had spent.
SELECT stated_input_tokens, stated_cached_tokens, stated_cache_write_tokens, stated_output_tokens, stated_cost_nano_usd
FROM usage
WHERE issue_id = ?1 AND session_id = ?2
  AND (stated_input_tokens > 0 OR stated_cached_tokens > 0 OR stated_output_tokens > 0 OR stated_cost_nano_usd > 0)
ORDER BY tick_id DESC LIMIT 1
