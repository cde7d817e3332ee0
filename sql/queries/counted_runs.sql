SELECT r.status, r.tick_count, r.last_iteration, r.first_green, r.implementer, r.cost_nano_usd, r.costed_ticks
FROM runs r
WHERE {filter} AND {counted}
