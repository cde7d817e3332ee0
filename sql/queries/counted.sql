-- Whether run `r` counts in statistics. keel writes several records for one piece of work, and only
-- the last of them counts. Queries put it in place of {counted}.
r.began_order > 0 OR NOT EXISTS (
    SELECT 1 FROM runs later
    WHERE later.issue_id = r.issue_id AND later.run_id = r.run_id AND later.began_order BETWEEN r.began_order + 1 AND 0
)
