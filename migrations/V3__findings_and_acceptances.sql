ALTER TABLE ticks ADD COLUMN blocked TEXT;        -- the reason that the agent gave with `BLOCKED:`, in its own words
ALTER TABLE audits ADD COLUMN checks TEXT;        -- JSON: what the audit checked; null if it names nothing
ALTER TABLE reasons ADD COLUMN finding_id TEXT;   -- the id of a finding that has a place; null for any other
ALTER TABLE reasons ADD COLUMN path TEXT;         -- the file that it is about, from the repository's root
ALTER TABLE reasons ADD COLUMN line INTEGER;      -- the line in that file, from 1
ALTER TABLE reasons ADD COLUMN subject TEXT;      -- the test or function that it is about; empty for neither
ALTER TABLE reasons ADD COLUMN fingerprints TEXT; -- hashes by which its lines are recognised in another tree

CREATE INDEX placed_reasons_by_path ON reasons (path, tick_id) WHERE path IS NOT NULL;
CREATE INDEX placed_reasons_by_id ON reasons (finding_id, tick_id) WHERE path IS NOT NULL;
CREATE INDEX placed_reasons_by_tick ON reasons (tick_id) WHERE path IS NOT NULL;

-- The reasons that a person has accepted. Their tick is a step called `accept`, whose `recorded_at` says when.
-- Those of a step called `approve` hold only for their own tree. Such a step is the only tick of a run whose `wraps` is `loopdb-accept`.
CREATE TABLE acceptances (
    tick_id     INTEGER NOT NULL REFERENCES ticks ON DELETE CASCADE, -- its tick
    ordinal     INTEGER NOT NULL, -- place in the list, from 0
    finding_id  TEXT NOT NULL,    -- the reason's id
    kind        TEXT NOT NULL,    -- the reason's kind
    detail      TEXT NOT NULL,    -- the reason's detail, without the source that it quotes
    path        TEXT,             -- the file that the reason is about; null if it has no place
    line        INTEGER,          -- the line in that file
    tree        TEXT,             -- the tree in which the person saw it
    accepted_by TEXT NOT NULL,    -- the person
    why         TEXT NOT NULL,    -- their explanation
    made_here   INTEGER NOT NULL CHECK (made_here IN (0, 1)), -- 0 if it was fetched or imported; no digest covers this
    PRIMARY KEY (tick_id, ordinal)
) STRICT, WITHOUT ROWID;
CREATE INDEX acceptances_by_id ON acceptances (finding_id, made_here);
CREATE INDEX unplaced_acceptances_by_tree ON acceptances (tree) WHERE path IS NULL;
CREATE INDEX accepting_runs ON runs (issue_id, began_order) WHERE wraps = 'loopdb-accept';

DROP VIEW v_runs;
DROP VIEW v_ticks;
DROP VIEW v_reasons;

-- One row per run. The runs that only hold an acceptance are left out.
CREATE VIEW v_runs AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- unique, so the column to join on
    r.status,                                              -- newest iteration's decision, else `unknown`
    r.iteration_count AS iterations,                       -- iterations recorded
    CASE WHEN r.enabled THEN r.max_iterations END AS budget, -- null when the policy is off
    r.first_green,                                         -- number of the first green iteration
    r.tick_count AS ticks,                                 -- iterations and steps
    r.title,                                               -- newest title given
    r.implementer,                                         -- newest implementer given
    r.pull_request,                                        -- newest pull request given
    r.repository,                                          -- the origin's host and path
    r.started_at,                                          -- null for a keel record
    r.updated_at,                                          -- null for a keel record
    r.cost_nano_usd / 1e9 AS cost_usd,                     -- the agent's own estimate; null if unknown
    r.record_sha256 IS NOT NULL AS imported,               -- 1 for a keel record
    'sha256:' || lower(hex(r.digest)) AS digest,           -- the run's digest
    (SELECT v.verdict FROM ticks t CROSS JOIN verdicts v ON v.tick_id = t.id
     WHERE t.run = r.id AND t.position = r.tick_count) AS verdict -- its newest tick's; null unless that is green
FROM runs r JOIN issues i ON i.id = r.issue_id
WHERE r.wraps <> 'loopdb-accept';

-- One row per tick.
CREATE VIEW v_ticks AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- the run's uid
    t.tick,                                                -- number within the issue
    t.iteration,                                           -- null for a step
    t.step,                                                -- a step's label
    t.status,                                              -- the decision; null for a step
    t.commit_id,                                           -- the commit
    g.tree,                                                -- its tree
    g.subject,                                             -- its subject
    g.branch,                                              -- the branch checked out
    g.dirty,                                               -- whether tracked files differed
    t.recorded_at,                                         -- null for a keel record
    t.implementer,                                         -- `--implementer`
    t.origin,                                              -- `reported`, `observed` or `imported`
    replace(t.evidence, 'held', 'kept') AS evidence,       -- `kept` or `pruned`
    (SELECT group_concat(DISTINCT kind) FROM signals WHERE tick_id = t.id) AS signals, -- kinds, with commas between
    (SELECT count(*) FROM signals WHERE tick_id = t.id AND level <> 'note') AS warnings, -- how many signals are warnings
    u.model,                                               -- the model with the most output
    u.input_tokens,                                        -- not cached
    u.output_tokens,                                       -- reasoning included
    u.cost_nano_usd / 1e9 AS cost_usd,                     -- the agent's own estimate; null if unknown
    'sha256:' || lower(hex(t.digest)) AS digest,           -- the tick's digest
    (SELECT verdict FROM verdicts WHERE tick_id = t.id) AS verdict, -- `sound`, `unaudited`, `review` or `suspect`; null unless green
    (SELECT start_commit FROM verdicts WHERE tick_id = t.id) AS start_commit, -- what the audit compared a green with
    (SELECT reasons FROM verdicts WHERE tick_id = t.id) AS reasons, -- kinds, with commas between
    t.blocked                                              -- the reason that the agent gave with `BLOCKED:`, in its own words
FROM ticks t JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id
LEFT JOIN git_facts g ON g.tick_id = t.id LEFT JOIN usage u ON u.tick_id = t.id;

-- One row per reason or note of a green tick's audit.
CREATE VIEW v_reasons AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- the run's uid
    t.tick,                                                -- number within the issue
    t.iteration,                                           -- null for a step
    found.kind,                                            -- such as `test-silenced`
    found.verdict,                                         -- the verdict that it calls for; `sound` for a note
    found.detail,                                          -- what was found, and where
    coalesce(found.finding_id, a.finding_id) AS id,        -- its id; null for one with no place that nobody has accepted
    found.path,                                            -- the file that it is about; null if it has no place
    found.line,                                            -- the line in that file
    a.accepted_by,                                         -- who first accepted it; null if nobody has
    a.why AS accepted_why,                                 -- their explanation
    (SELECT recorded_at FROM ticks WHERE id = a.tick_id) AS accepted_at -- when they did
FROM (SELECT tick_id, 1 AS stored, kind, verdict, detail, finding_id, path, line FROM reasons
      UNION ALL SELECT tick_id, 0, kind, 'suspect', detail, NULL, NULL, NULL FROM signal_reasons
      UNION ALL SELECT tick_id, 0, kind, 'suspect', detail, NULL, NULL, NULL FROM gate_reasons) found
JOIN ticks t ON t.id = found.tick_id JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id
LEFT JOIN acceptances a ON (a.tick_id, a.ordinal) = (
    SELECT x.tick_id, x.ordinal FROM acceptances x JOIN ticks step ON step.id = x.tick_id
    WHERE x.finding_id = found.finding_id
          AND (step.step <> 'approve' OR x.tree = (SELECT tree FROM git_facts WHERE tick_id = t.id))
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
    a.accepted_by,                                         -- the person
    a.why AS accepted_why,                                 -- their explanation
    t.recorded_at AS accepted_at,                          -- when they accepted it
    a.made_here                                            -- 0 if it was fetched or imported
FROM acceptances a JOIN ticks t ON t.id = a.tick_id JOIN issues i ON i.id = t.issue_id;

PRAGMA user_version = 3;
