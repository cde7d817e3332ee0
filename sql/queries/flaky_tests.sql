-- The ten flakiest tests. A test is flaky if it passed only when its runner tried again, or if its
-- result changed between two iterations on the same clean tree.
SELECT m.name, count(DISTINCT t.id) AS iterations, count(DISTINCT t.run) AS runs
FROM test_marks m CROSS JOIN ticks t ON t.id = m.tick_id CROSS JOIN runs r ON r.id = t.run
WHERE m.mark IN ('retried', 'fixed', 'broke') AND t.iteration IS NOT NULL AND {filter} AND (
    m.mark = 'retried' OR EXISTS (
        SELECT 1 FROM git_facts this, git_facts last
        WHERE this.tick_id = t.id AND this.clean_iteration AND last.clean_iteration AND last.tree = this.tree
          AND last.tick_id = (SELECT id FROM ticks WHERE run = t.run AND iteration < t.iteration
                              ORDER BY iteration DESC LIMIT 1)
    )
)
GROUP BY m.name ORDER BY iterations DESC, m.name LIMIT 10
