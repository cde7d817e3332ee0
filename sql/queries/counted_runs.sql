-- keel writes several records for one ship, and only the last counts.
SELECT r.status, r.tick_count, r.last_iteration, r.first_green, r.implementer, r.cost_nano_usd, r.costed_ticks
FROM runs r
WHERE {filter} AND (r.began_order > 0 OR NOT EXISTS (
    SELECT 1 FROM runs later
    WHERE later.issue_id = r.issue_id AND later.run_id = r.run_id AND later.began_order BETWEEN r.began_order + 1 AND 0
))
