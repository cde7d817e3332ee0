-- What each run adds to the figures. `handed_over` is the run's row id if another implementer made some of its ticks.
SELECT r.status, r.tick_count, r.last_iteration, r.first_green, r.implementer, r.cost_nano_usd, r.costed_ticks,
       {summed_verdict} AS verdict,
       CASE WHEN r.tick_count > 1 AND r.implementer IS NOT NULL
                 AND EXISTS (SELECT 1 FROM ticks WHERE run = r.id AND implementer <> r.implementer)
            THEN r.id END AS handed_over
FROM runs r WHERE {filter} AND {counted}
