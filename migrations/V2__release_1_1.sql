-- A 1.0 binary that opened the store before this migration may still write to it afterwards. So new columns are
-- nullable and come last, and cascades and triggers keep the new tables right when it prunes or forgets.

ALTER TABLE gates ADD COLUMN runner TEXT;         -- the test runner whose plain output gave the results
ALTER TABLE git_facts ADD COLUMN patch_base TEXT;         -- the commit that the tick's patch applies to; null for a root commit
ALTER TABLE git_facts ADD COLUMN patch_sha256 BLOB;       -- hash of its `patches` row; null if nothing changed
ALTER TABLE git_facts ADD COLUMN change_id INTEGER;       -- identifies the change for `why`; 0 for none, null with no patch
ALTER TABLE git_facts ADD COLUMN run_change_id INTEGER;   -- the same, together with the run's earlier changes
ALTER TABLE git_facts ADD COLUMN issue_change_id INTEGER; -- the same, together with those of the runs that it goes on from
ALTER TABLE test_marks ADD COLUMN suite TEXT;     -- tells two tests of one name apart
ALTER TABLE test_marks ADD COLUMN variant TEXT;   -- tells apart names that were the same once redacted or cut
ALTER TABLE test_results ADD COLUMN suite TEXT;   -- tells two tests of one name apart
ALTER TABLE test_results ADD COLUMN variant TEXT; -- tells apart names that were the same once redacted or cut
ALTER TABLE runs ADD COLUMN verdict TEXT;         -- newest tick's; null unless that is green
ALTER TABLE runs ADD COLUMN branch TEXT;          -- checked out at the newest tick that git knew
ALTER TABLE runs ADD COLUMN summed_ticks INTEGER; -- `verdict` and `branch` hold if this is `tick_count`; release 1.0 sets none of them
ALTER TABLE ticks ADD COLUMN overhead_bytes INTEGER; -- what the pages of its evidence rows take beyond their text; null if little
ALTER TABLE totals ADD COLUMN overhead_bytes INTEGER NOT NULL DEFAULT 0; -- the sum of that over all ticks

CREATE TRIGGER overhead_changed AFTER UPDATE OF overhead_bytes ON ticks BEGIN
    UPDATE totals SET overhead_bytes = overhead_bytes + coalesce(new.overhead_bytes, 0) - coalesce(old.overhead_bytes, 0);
END;

-- The ticks of release 1.0 share the overhead of their tables by the size of their rows.
WITH sizes AS MATERIALIZED (
    SELECT id, evidence_bytes - (SELECT total(bytes) FROM files WHERE tick_id = t.id AND kept) AS bytes
    FROM ticks t WHERE evidence_bytes > 0
), pages AS MATERIALIZED (
    SELECT total(pgsize) / (SELECT total(bytes) FROM sizes) AS for_each_byte
    FROM dbstat WHERE aggregate = TRUE AND name IN ('gate_output', 'test_results')
)
UPDATE ticks SET overhead_bytes = CAST(sizes.bytes * (for_each_byte - 1) AS INTEGER)
FROM sizes, pages WHERE ticks.id = sizes.id AND sizes.bytes > 4096 AND for_each_byte > 1;

-- `why` looks a commit up by these. The index of trees serves a run's own look-ups as before.
DROP INDEX git_facts_by_tree;
CREATE INDEX git_facts_by_tree ON git_facts (substr(tree, 1, 10), run, clean_iteration);
CREATE INDEX git_facts_by_change ON git_facts (change_id) WHERE change_id <> 0;
CREATE INDEX git_facts_by_run_change ON git_facts (run_change_id) WHERE run_change_id <> 0;
CREATE INDEX git_facts_by_issue_change ON git_facts (issue_change_id) WHERE issue_change_id <> 0;

-- Evidence: the patch of a tick's changes.
CREATE TABLE patches (
    tick_id INTEGER PRIMARY KEY REFERENCES ticks ON DELETE CASCADE, -- its tick
    text    TEXT NOT NULL -- redacted, at most 1 MiB; a byte that is not UTF-8 is the character U+10FF00 plus that byte
) STRICT;

-- Where a run's work began, and what its gates said there. The run's head or one of its ticks holds the hash.
CREATE TABLE starts (
    run            INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, -- its run
    position       INTEGER NOT NULL, -- 0 for the head's, else its tick's position
    sha256         BLOB NOT NULL,    -- hash of `commit_id`, `output_sha256` and `document`
    evidence_bytes INTEGER,          -- size of its `start_output` rows; null once they are pruned
    commit_id      TEXT NOT NULL,    -- the commit at which the work began
    output_sha256  BLOB,             -- hash of its `start_output` rows; null if the gates printed nothing
    document       TEXT NOT NULL,    -- JSON: the start and its baseline
    PRIMARY KEY (run, position)
) STRICT;
CREATE INDEX runs_without_ticks ON runs (started_at) WHERE tick_count = 0 AND started_at IS NOT NULL;

-- Evidence: what each gate printed at a start. A head's is pruned with the run's first tick.
CREATE TABLE start_output (
    run      INTEGER NOT NULL, -- its start's run
    position INTEGER NOT NULL, -- its start's position
    gate     INTEGER NOT NULL, -- the gate's place in the baseline, from 0
    parts    TEXT NOT NULL,    -- JSON: a list of findings, errors or excerpts of a log
    PRIMARY KEY (run, position, gate),
    FOREIGN KEY (run, position) REFERENCES starts ON DELETE CASCADE
) STRICT;

CREATE TRIGGER tick_pruned AFTER UPDATE OF evidence ON ticks WHEN new.evidence = 'pruned' BEGIN
    UPDATE starts SET evidence_bytes = NULL
    WHERE run = new.run AND position IN (new.position, CASE new.position WHEN 1 THEN 0 END);
    DELETE FROM patches WHERE tick_id = new.id;
    UPDATE ticks SET overhead_bytes = NULL WHERE id = new.id AND overhead_bytes IS NOT NULL;
END;
CREATE TRIGGER start_pruned AFTER UPDATE OF evidence_bytes ON starts
WHEN new.evidence_bytes IS NULL AND old.evidence_bytes IS NOT NULL BEGIN
    DELETE FROM start_output WHERE run = old.run AND position = old.position;
    UPDATE totals SET evidence_bytes = evidence_bytes - old.evidence_bytes;
END;
CREATE TRIGGER start_deleted AFTER DELETE ON starts WHEN old.evidence_bytes IS NOT NULL BEGIN
    UPDATE totals SET evidence_bytes = evidence_bytes - old.evidence_bytes;
END;

-- The audit of a tick whose own gates were green. It stays even if the audit's gate then turned the tick red.
CREATE TABLE audits (
    tick_id      INTEGER PRIMARY KEY REFERENCES ticks ON DELETE CASCADE, -- its tick
    verdict      TEXT NOT NULL, -- `sound`, `unaudited`, `review` or `suspect`
    start_commit TEXT,          -- what the tick's commit was compared with
    complete     INTEGER NOT NULL CHECK (complete IN (0, 1)) -- whether it had a baseline and every recheck it needed
) STRICT;

-- What an audit found.
CREATE TABLE reasons (
    tick_id INTEGER NOT NULL REFERENCES audits ON DELETE CASCADE, -- its tick
    ordinal INTEGER NOT NULL, -- place in the list, from 0
    kind    TEXT NOT NULL,    -- such as `test-silenced`
    verdict TEXT NOT NULL,    -- the verdict that it calls for
    detail  TEXT NOT NULL,    -- names the test, file and line
    PRIMARY KEY (tick_id, ordinal)
) STRICT, WITHOUT ROWID;

-- The refs of git remotes that `push` or `fetch` has looked at.
CREATE TABLE remote_shards (
    remote      TEXT NOT NULL, -- fingerprint of the remote's host, path and prefix
    shard       TEXT NOT NULL, -- the ref, after the prefix and the layout's version
    settled_tip TEXT,          -- a commit whose files are all merged, with nothing to warn of
    intact_tip  TEXT,          -- a commit, merged or not, with no loss and no known fork
    PRIMARY KEY (remote, shard)
) STRICT, WITHOUT ROWID;

-- Where `push` begins to look. A run that the remote lacks has a higher id than `last_run`, or a tick above `last_tick`.
CREATE TABLE push_marks (
    remote    TEXT PRIMARY KEY, -- its remote
    last_run  INTEGER NOT NULL, -- a row id of `runs`
    last_tick INTEGER NOT NULL  -- a row id of `ticks`
) STRICT, WITHOUT ROWID;

-- The ids of deleted rows are given out again.
CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN
    UPDATE push_marks SET last_run = min(last_run, old.id - 1),
                          last_tick = min(last_tick, coalesce((SELECT max(id) FROM ticks), 0));
END;

-- The good files that were met on remotes. A row outlives its file, so that what was withdrawn is not sent again.
CREATE TABLE remote_copies (
    remote   TEXT NOT NULL,    -- its remote
    shard    TEXT NOT NULL,    -- its ref
    path     TEXT NOT NULL,    -- its path there
    object   TEXT NOT NULL,    -- git's id for its content
    uid      TEXT NOT NULL,    -- its run
    position INTEGER NOT NULL, -- of the run's last tick there, or of the tick whose evidence it is
    digest   BLOB NOT NULL,    -- the digest at that position, or the hash of the start whose output it is
    state    TEXT NOT NULL,    -- `held` here, `ahead` of this store, `forked` from it, or `declined` as forgotten
    is_lost  INTEGER NOT NULL CHECK (is_lost IN (0, 1)), -- whether the remote no longer has it
    PRIMARY KEY (remote, shard, path, object)
) STRICT, WITHOUT ROWID;
CREATE INDEX remote_copies_by_run ON remote_copies (uid, digest);

-- The remotes that runs were fetched from. Such a run goes to another remote only if its issue is named.
CREATE TABLE run_sources (
    uid    TEXT NOT NULL, -- the run
    remote TEXT NOT NULL, -- a remote that gave it, or some of its ticks or evidence
    PRIMARY KEY (uid, remote)
) STRICT, WITHOUT ROWID;

DROP VIEW v_runs;
DROP VIEW v_ticks;
DROP VIEW v_gates;
DROP VIEW v_tests;

-- The signals that make a green suspect where no audit is stored.
CREATE VIEW signal_reasons AS SELECT
    s.tick_id,                                             -- its tick
    s.kind,                                                -- the signal's kind
    s.detail                                               -- the signal's detail
FROM signals s
WHERE s.kind IN ('dirty-tree', 'untracked-files', 'nothing-judged', 'passed-with-error', 'gate-weakened',
                 'tests-removed', 'test-file-deleted');

-- The gates that make a green suspect where no audit is stored.
CREATE VIEW gate_reasons AS SELECT
    g.tick_id,                                             -- its tick
    'green-with-failures' AS kind,                         -- always the same
    g.gate || ' passed, but ' || g.tests_failed || ' of its tests failed' AS detail -- names the gate
FROM gates g
WHERE g.ok AND NOT g.skipped AND NOT g.not_run AND g.phase <> 'pre-merge' AND g.on_fail NOT IN ('suggest', 'warn')
  AND g.tests_failed > 0;

-- One row per green tick: its stored audit, or else what its signals and gates show.
CREATE VIEW verdicts AS SELECT
    t.id AS tick_id,                                       -- its tick
    a.tick_id IS NOT NULL AS stored,                       -- whether an audit is stored
    CASE WHEN a.tick_id IS NOT NULL THEN a.verdict
         WHEN EXISTS (SELECT 1 FROM signal_reasons WHERE tick_id = t.id)
           OR EXISTS (SELECT 1 FROM gate_reasons WHERE tick_id = t.id) THEN 'suspect'
         ELSE 'unaudited'
    END AS verdict,                                        -- the verdict
    a.start_commit,                                        -- what the audit compared it with
    CASE WHEN a.tick_id IS NOT NULL THEN (SELECT group_concat(DISTINCT kind) FROM reasons WHERE tick_id = t.id)
         ELSE (SELECT group_concat(DISTINCT kind) FROM (SELECT kind FROM signal_reasons WHERE tick_id = t.id
                                                        UNION ALL SELECT kind FROM gate_reasons WHERE tick_id = t.id))
    END AS reasons                                         -- kinds, with commas between
FROM ticks t LEFT JOIN audits a ON a.tick_id = t.id
WHERE coalesce(t.status = 'done', EXISTS (SELECT 1 FROM gates WHERE tick_id = t.id))
  AND NOT EXISTS (SELECT 1 FROM gates WHERE tick_id = t.id
                  AND NOT (ok OR not_run OR phase = 'pre-merge' OR on_fail IN ('suggest', 'warn')));

UPDATE runs SET summed_ticks = tick_count,
    verdict = (SELECT v.verdict FROM ticks t CROSS JOIN verdicts v ON v.tick_id = t.id
               WHERE t.run = runs.id AND t.position = runs.tick_count),
    branch = (SELECT g.branch FROM ticks t CROSS JOIN git_facts g ON g.tick_id = t.id
              WHERE t.run = runs.id ORDER BY t.position DESC LIMIT 1);
CREATE INDEX runs_by_verdict ON runs (CASE WHEN summed_ticks IS tick_count THEN verdict ELSE '' END, active_order)
WHERE CASE WHEN summed_ticks IS tick_count THEN verdict ELSE '' END IS NOT NULL;

-- One row per run.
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
FROM runs r JOIN issues i ON i.id = r.issue_id;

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
    (SELECT reasons FROM verdicts WHERE tick_id = t.id) AS reasons -- kinds, with commas between
FROM ticks t JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id
LEFT JOIN git_facts g ON g.tick_id = t.id LEFT JOIN usage u ON u.tick_id = t.id;

-- One row per gate outcome.
CREATE VIEW v_gates AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- the run's uid
    t.tick,                                                -- number within the issue
    t.iteration,                                           -- null for a step
    g.gate,                                                -- the gate's id
    CASE WHEN g.not_run OR g.phase = 'pre-merge' THEN 'deferred'
         WHEN g.skipped AND (g.ok OR g.on_fail IN ('suggest', 'warn')) THEN 'skipped'
         WHEN g.ok THEN 'passed' ELSE 'failed'
    END AS verdict,                                        -- `deferred`, `skipped`, `passed` or `failed`
    NOT (g.ok OR g.not_run OR g.phase = 'pre-merge' OR g.on_fail IN ('suggest', 'warn')) AS blocking, -- whether it holds the loop open
    g.on_fail,                                             -- `block`, `suggest` or `warn`
    g.phase,                                               -- `guard`, `test` or `pre-merge`
    g.kind,                                                -- free text
    g.command,                                             -- where known
    g.exit_code,                                           -- where loopdb ran it
    g.duration_ms,                                         -- where loopdb ran it
    g.timed_out,                                           -- whether it ended at its timeout
    g.tests_passed,                                        -- null where unknown
    g.tests_failed,                                        -- null where unknown
    g.tests_skipped,                                       -- null where unknown
    (SELECT group_concat(text, char(10)) FROM gate_output WHERE tick_id = t.id AND gate = g.ordinal) AS output, -- null if none or pruned
    g.runner                                               -- the test runner whose plain output gave the results
FROM gates g JOIN ticks t ON t.id = g.tick_id JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id;

-- One row per test case while evidence is kept; after that, the failing tests that the ledger remembers.
CREATE VIEW v_tests AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- the run's uid
    t.tick,                                                -- number within the issue
    t.iteration,                                           -- null for a step
    g.gate,                                                -- the gate's id
    c.name,                                                -- `classname::name`
    c.status,                                              -- `passed`, `failed` or `skipped`
    c.duration_ms,                                         -- null if not stated or pruned
    c.message,                                             -- why it failed; null once pruned
    c.suite                                                -- tells two tests of one name apart
FROM (SELECT tick_id, gate, name, status, duration_ms, message, suite FROM test_results
      UNION ALL
      SELECT m.tick_id, m.gate, m.name, 'failed', NULL, NULL, m.suite FROM test_marks m JOIN ticks p ON p.id = m.tick_id
      WHERE p.evidence = 'pruned' AND m.mark IN ('failing', 'broke', 'load-error')) c
JOIN gates g ON g.tick_id = c.tick_id AND g.ordinal = c.gate
JOIN ticks t ON t.id = c.tick_id JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id;

-- One row per reason for a green tick's verdict.
CREATE VIEW v_reasons AS SELECT
    i.key AS issue,                                        -- the issue's key
    r.run_id,                                              -- the run's label
    r.uid AS run_uid,                                      -- the run's uid
    t.tick,                                                -- number within the issue
    t.iteration,                                           -- null for a step
    found.kind,                                            -- such as `test-silenced`
    found.verdict,                                         -- the verdict that it calls for
    found.detail                                           -- what was found, and where
FROM (SELECT tick_id, 1 AS stored, kind, verdict, detail FROM reasons
      UNION ALL SELECT tick_id, 0, kind, 'suspect', detail FROM signal_reasons
      UNION ALL SELECT tick_id, 0, kind, 'suspect', detail FROM gate_reasons) found
JOIN ticks t ON t.id = found.tick_id JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id
WHERE found.stored = (SELECT stored FROM verdicts WHERE tick_id = t.id);

-- A word from a later release must be storable, so the checks that list today's words go. Editing the schema's text is
-- SQLite's way to drop a check without rewriting its table.
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (reason IN (''forgotten'', ''diverged''))', '')
WHERE type = 'table' AND name = 'absent_runs';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (origin = ''reported'' OR origin = ''observed'' OR origin = ''imported'')', '')
WHERE type = 'table' AND name = 'ticks';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (status = ''continue'' OR status = ''done'' OR status = ''budget-exhausted'' OR status = ''unconfigured'')', '')
WHERE type = 'table' AND name = 'ticks';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (on_fail = ''block'' OR on_fail = ''suggest'' OR on_fail = ''warn'')', '')
WHERE type = 'table' AND name = 'gates';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (phase = ''guard'' OR phase = ''test'' OR phase = ''pre-merge'')', '')
WHERE type = 'table' AND name = 'gates';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (level IN (''warning'', ''note''))', '')
WHERE type = 'table' AND name = 'signals';
UPDATE sqlite_schema SET sql = replace(sql, ' CHECK (status = ''passed'' OR status = ''failed'' OR status = ''skipped'')', '')
WHERE type = 'table' AND name = 'test_results';
PRAGMA writable_schema = RESET;

PRAGMA user_version = 2;
