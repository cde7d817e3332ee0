-- Whether run `r` has no iteration and ends on a step of `loopdb audit`. It must have a start,
-- which a user's own step of that name lacks. Queries put it in place of {audited_branch}.
r.iteration_count = 0
AND EXISTS (SELECT 1 FROM ticks WHERE run = r.id AND position = r.tick_count AND step = 'audit')
AND EXISTS (SELECT 1 FROM starts WHERE run = r.id)
