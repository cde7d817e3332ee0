-- The ticks of one implementer in runs that another took over.
SELECT r.implementer AS finisher, t.implementer AS author, u.cost_nano_usd
FROM runs r CROSS JOIN ticks t ON t.run = r.id LEFT JOIN usage u ON u.tick_id = t.id
WHERE r.implementer IS NOT NULL AND r.tick_count > 1 AND t.implementer <> r.implementer AND {filter} AND {counted}
