-- The verdict in the row of run `r`, which saves reading the run's newest tick. It is null if the
-- row is out of date, because release 1.0 wrote to it last. Queries put it in place of
-- {summed_verdict}.
CASE WHEN r.summed_ticks IS r.tick_count THEN r.verdict END
