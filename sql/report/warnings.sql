-- The warnings that the report shows, each with its run. Queries put it in place of {warnings}.
SELECT t.run, s.kind, s.detail, t.tick_order
FROM ticks t JOIN signals s ON s.tick_id = t.id
WHERE s.level <> 'note'

-- Some notes matter at the end of a run. They say why it gets nowhere, or why its green may not be
-- the commit's.
UNION ALL
SELECT r.id, s.kind, s.detail, t.tick_order
FROM runs r JOIN ticks t ON t.run = r.id JOIN signals s ON s.tick_id = t.id
WHERE t.iteration = r.last_iteration AND s.kind = CASE r.status WHEN 'done' THEN 'flaky' ELSE 'stalled' END
UNION ALL
SELECT r.id, s.kind, s.detail, t.tick_order
FROM runs r JOIN ticks t ON t.run = r.id JOIN signals s ON s.tick_id = t.id
WHERE r.status = 'done' AND t.position = r.tick_count AND s.kind = 'untracked-files'

-- A gate may pass although its tests failed, as behind a pipe or `|| true`, or although every test
-- was skipped.
UNION ALL
SELECT r.id, iif(g.tests_failed > 0, 'failing tests', 'no test ran'),
       g.gate || ' passed, but its ' || coalesce(g.runner, 'JUnit') || ' results have '
           || g.tests_passed || ' passed, ' || g.tests_failed || ' failed and '
           || g.tests_skipped || ' skipped',
       t.tick_order
FROM runs r CROSS JOIN ticks t ON t.run = r.id AND t.iteration = r.last_iteration CROSS JOIN gates g ON g.tick_id = t.id
WHERE r.status = 'done' AND g.ok AND (g.tests_failed > 0 OR g.tests_passed = 0)

-- As at the merge gate, a green answers for the gates and tests that the unfinished runs before it
-- removed.
UNION ALL
SELECT r.id, s.kind, s.detail || ' (in run ' || earlier.run_id || ')', t.tick_order
FROM runs r CROSS JOIN runs earlier ON earlier.issue_id = r.issue_id
CROSS JOIN ticks t ON t.run = earlier.id CROSS JOIN signals s ON s.tick_id = t.id
WHERE r.status = 'done' AND s.kind IN ('gate-weakened', 'tests-removed', 'test-file-deleted')
  AND earlier.began_order < r.began_order
  AND earlier.began_order > coalesce((
      SELECT max(began_order) FROM runs WHERE issue_id = r.issue_id AND began_order < r.began_order AND status = 'done'
  ), 0)
