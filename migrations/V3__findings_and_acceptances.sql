ALTER TABLE ticks ADD COLUMN blocked TEXT;        -- the reason that the agent gave with `BLOCKED:`, in its own words
ALTER TABLE audits ADD COLUMN checks TEXT;        -- what the audit checked, as JSON; null if it has nothing to list
ALTER TABLE reasons ADD COLUMN finding_id TEXT;   -- the finding's id; this and the next four columns are null unless it names lines of a file
ALTER TABLE reasons ADD COLUMN path TEXT;         -- the file that it is about, relative to the repository's root
ALTER TABLE reasons ADD COLUMN line INTEGER;      -- the line in that file, counted from 1
ALTER TABLE reasons ADD COLUMN subject TEXT;      -- the test or function that it is about; empty if it is about neither
ALTER TABLE reasons ADD COLUMN fingerprints TEXT; -- hashes by which its lines are recognised in another tree, as JSON; empty for a note that ends an earlier reason

CREATE INDEX placed_reasons_by_path ON reasons (path, tick_id) WHERE path IS NOT NULL;
CREATE INDEX placed_reasons_by_id ON reasons (finding_id, tick_id) WHERE path IS NOT NULL;
CREATE INDEX placed_reasons_by_tick ON reasons (tick_id) WHERE path IS NOT NULL;

-- The reasons that a person has accepted. Each belongs to a step, whose `recorded_at` says when it was accepted.
-- `loopdb accept` records a step called `accept`. `audit --accepted-by` records one called `approve`, whose acceptances
-- hold only for their own tree. Either step is the only tick of a run whose `wraps` is `loopdb-accept`.
CREATE TABLE acceptances (
    tick_id     INTEGER NOT NULL REFERENCES ticks ON DELETE CASCADE, -- the step that recorded it
    ordinal     INTEGER NOT NULL, -- its place in that step's list, counted from 0
    finding_id  TEXT NOT NULL,    -- the reason's id
    kind        TEXT NOT NULL,    -- the reason's kind
    detail      TEXT NOT NULL,    -- the reason's detail, without the source that it quotes
    path        TEXT,             -- the file that the reason is about; null if it has no place
    line        INTEGER,          -- the line in that file
    tree        TEXT,             -- the tree in which the person saw it
    accepted_by TEXT NOT NULL,    -- the person who accepted it
    why         TEXT NOT NULL,    -- their explanation
    made_here   INTEGER NOT NULL CHECK (made_here IN (0, 1)), -- 0 if it was fetched or imported; no digest covers this column
    PRIMARY KEY (tick_id, ordinal)
) STRICT, WITHOUT ROWID;
CREATE INDEX acceptances_by_id ON acceptances (finding_id, made_here);
CREATE INDEX unplaced_acceptances_by_tree ON acceptances (tree) WHERE path IS NULL;
CREATE INDEX accepted_old_failures ON acceptances (detail) WHERE kind = 'old-failures';
CREATE INDEX accepting_runs ON runs (issue_id, began_order) WHERE wraps = 'loopdb-accept';

DROP VIEW v_runs;
DROP VIEW v_ticks;
DROP VIEW v_reasons;

-- One row per run. The runs that only hold an acceptance are left out.
CREATE VIEW v_runs AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- the run's unique id; join on this column
    r.status,                                              -- the newest iteration's decision; `unknown` if there is none
    r.iteration_count AS iterations,                       -- the number of iterations
    CASE WHEN r.enabled THEN r.max_iterations END AS budget, -- the number of iterations allowed; null if the policy is off
    r.first_green,                                         -- the number of the first green iteration
    r.tick_count AS ticks,                                 -- the number of iterations and steps
    r.title,                                               -- the newest title that was given
    r.implementer,                                         -- the newest implementer that was given
    r.pull_request,                                        -- the newest pull request that was given
    r.repository,                                          -- the origin's host and path
    r.started_at,                                          -- when the run began; null for a keel record
    r.updated_at,                                          -- when its newest tick was recorded; null for a keel record
    r.cost_nano_usd / 1e9 AS cost_usd,                     -- the agent's own estimate; null if unknown
    r.record_sha256 IS NOT NULL AS imported,               -- 1 if the run was imported from keel's ledger
    'sha256:' || lower(hex(r.digest)) AS digest,           -- the run's digest
    (SELECT v.verdict FROM ticks t CROSS JOIN verdicts v ON v.tick_id = t.id
     WHERE t.run = r.id AND t.position = r.tick_count) AS verdict -- the verdict of its newest tick; null unless that tick is green
FROM runs r JOIN issues i ON i.id = r.issue_id
WHERE r.wraps <> 'loopdb-accept';

-- One row per tick.
CREATE VIEW v_ticks AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- the run's uid
    t.tick,                                                -- the tick's number within the issue
    t.iteration,                                           -- the iteration's number within the run; null for a step
    t.step,                                                -- the step's label; null for an iteration
    t.status,                                              -- the decision; null for a step
    t.commit_id,                                           -- the commit
    g.tree,                                                -- the commit's tree
    g.subject,                                             -- the commit's subject
    g.branch,                                              -- the branch that was checked out
    g.dirty,                                               -- 1 if tracked files differed from the commit
    t.recorded_at,                                         -- when it was recorded; null for a keel record
    t.implementer,                                         -- who did the work, such as `claude`
    t.origin,                                              -- `reported`, `observed` or `imported`
    replace(t.evidence, 'held', 'kept') AS evidence,       -- `kept` or `pruned`
    (SELECT group_concat(DISTINCT kind) FROM signals WHERE tick_id = t.id) AS signals, -- the kinds of its signals, separated by commas
    (SELECT count(*) FROM signals WHERE tick_id = t.id AND level <> 'note') AS warnings, -- how many signals are warnings
    u.model,                                               -- the model with the most output
    u.input_tokens,                                        -- the input tokens that were not cached
    u.output_tokens,                                       -- the output tokens, including reasoning
    u.cost_nano_usd / 1e9 AS cost_usd,                     -- the agent's own estimate; null if unknown
    'sha256:' || lower(hex(t.digest)) AS digest,           -- the tick's digest
    (SELECT verdict FROM verdicts WHERE tick_id = t.id) AS verdict, -- `sound`, `unaudited`, `review` or `suspect`; null unless green
    (SELECT start_commit FROM verdicts WHERE tick_id = t.id) AS start_commit, -- what the audit compared a green with
    (SELECT CASE WHEN v.stored
                 THEN (SELECT group_concat(DISTINCT kind) FROM reasons WHERE tick_id = v.tick_id AND verdict <> 'sound')
                 ELSE v.reasons END
     FROM verdicts v WHERE v.tick_id = t.id) AS reasons,   -- the kinds of its reasons, separated by commas; notes are left out
    t.blocked                                              -- the reason that the agent gave with `BLOCKED:`, in its own words
FROM ticks t JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id
LEFT JOIN git_facts g ON g.tick_id = t.id LEFT JOIN usage u ON u.tick_id = t.id;

-- One row per reason against a green tick. Notes are left out, and are in the table `reasons`.
CREATE VIEW v_reasons AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- the run's uid
    t.tick,                                                -- the tick's number within the issue
    t.iteration,                                           -- the iteration's number within the run; null for a step
    found.kind,                                            -- the reason's kind, such as `test-silenced`
    found.verdict,                                         -- the verdict that it calls for
    found.detail,                                          -- what was found, and where
    coalesce(found.finding_id, a.finding_id) AS id,        -- the reason's id; null if it has no place and nobody has accepted it
    found.path,                                            -- the file that it is about; null if it has no place
    found.line,                                            -- the line in that file
    a.accepted_by,                                         -- who first accepted it; null if nobody has
    a.why AS accepted_why,                                 -- their explanation
    (SELECT recorded_at FROM ticks WHERE id = a.tick_id) AS accepted_at -- when they did
FROM (SELECT tick_id, 1 AS stored, kind, verdict, detail, finding_id, path, line FROM reasons WHERE verdict <> 'sound'
      UNION ALL SELECT tick_id, 0, kind, 'suspect', detail, NULL, NULL, NULL FROM signal_reasons
      UNION ALL SELECT tick_id, 0, kind, 'suspect', detail, NULL, NULL, NULL FROM gate_reasons) found
JOIN ticks t ON t.id = found.tick_id JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id
LEFT JOIN acceptances a ON (a.tick_id, a.ordinal) = (
    SELECT x.tick_id, x.ordinal FROM acceptances x JOIN ticks step ON step.id = x.tick_id
    WHERE x.finding_id = found.finding_id
          AND (step.step <> 'approve' OR x.tree = (SELECT tree FROM git_facts WHERE tick_id = t.id))
       OR x.kind = 'old-failures' AND x.detail = found.detail AND step.step <> 'approve'
       OR x.path IS NULL AND x.tree = (SELECT tree FROM git_facts WHERE tick_id = t.id) AND found.path IS NULL
          AND x.kind = found.kind AND found.detail LIKE replace(replace(x.detail, '…', '%'),
              'has a doubt; its words are in the tick''s reviewer log', '%')
    ORDER BY step.tick_order LIMIT 1)
WHERE found.stored = (SELECT stored FROM verdicts WHERE tick_id = t.id);

-- One row each time that a person accepted a reason.
CREATE VIEW v_acceptances AS SELECT
    i.key AS issue,                                        -- the issue under which it was recorded
    t.tick,                                                -- its step's number within the issue
    a.finding_id AS id,                                    -- the reason's id, as in `v_reasons`
    a.kind,                                                -- the reason's kind
    a.detail,                                              -- the reason's detail, without the source that it quotes
    a.path,                                                -- the file that the reason is about; null if it has no place
    a.line,                                                -- the line in that file
    a.tree,                                                -- the tree in which the person saw it
    a.accepted_by,                                         -- the person who accepted it
    a.why AS accepted_why,                                 -- their explanation
    t.recorded_at AS accepted_at,                          -- when they accepted it
    a.made_here                                            -- 0 if it was fetched or imported
FROM acceptances a JOIN ticks t ON t.id = a.tick_id JOIN issues i ON i.id = t.issue_id;

PRAGMA user_version = 3;
