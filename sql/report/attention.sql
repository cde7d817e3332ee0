-- The runs that a person may have to look at, the most recently active first.
--
-- `overtaken` says that a later run of the issue is done. `in_doubt` says that the run is done but
-- has a warning, a reason or a red step. `imported` marks a keel record, which has a verdict of its
-- own. keel records under the issue `unassigned` are unrelated, so none overtakes another.
WITH chosen AS (
    SELECT r.id, r.issue_id, r.status, r.active_order, r.record_sha256 IS NOT NULL AS imported,
           r.issue_id IS (SELECT id FROM issues WHERE key = 'unassigned') AS unassigned,
           max(CASE WHEN r.status = 'done' THEN r.active_order END) OVER (PARTITION BY r.issue_id) AS newest_done,
           r.status = 'done' AND (
               r.id IN (SELECT run FROM ({warnings})) OR r.tick_count > r.iteration_count AND EXISTS ({red_step})
               OR EXISTS (SELECT 1 FROM ticks t CROSS JOIN reasons ON reasons.tick_id = t.id AND reasons.verdict <> 'sound'
                          CROSS JOIN verdicts v ON v.tick_id = t.id WHERE t.run = r.id AND t.position = r.tick_count)
           ) AS in_doubt,
           {audited_branch} AS is_audited_branch, {summed_verdict} AS verdict
    FROM runs r
    WHERE {filter} AND {counted}
)
SELECT id, CASE WHEN NOT unassigned THEN issue_id END AS issue, status,
       coalesce(newest_done > active_order, 0) AND NOT unassigned AS overtaken, in_doubt, imported,
       is_audited_branch, verdict
FROM chosen
WHERE status <> 'done' OR in_doubt OR imported
ORDER BY active_order DESC, id DESC
