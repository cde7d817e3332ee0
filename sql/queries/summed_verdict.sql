-- The verdict that the row of run `r` sums up, which spares figures a read of every run's newest tick. Release 1.0 does
-- not keep it up to date. Queries put it in place of {summed_verdict}.
CASE WHEN r.summed_ticks IS r.tick_count THEN r.verdict END
