-- Times are UTC RFC 3339 text, to the second. Hashes are 32-byte SHA-256 blobs. Flags are 0 or 1.
-- An "order" is a logical clock: microseconds since 1970, raised above every order the store holds.
-- It travels in archives, so that merged stores agree on what came last. Orders of keel records are negative.

-- The things being worked on.
CREATE TABLE issues (
    id        INTEGER PRIMARY KEY,                 -- local row id
    key       TEXT NOT NULL COLLATE NOCASE UNIQUE, -- `42`, `PROJ-7`, `owner/repo#42`
    last_tick INTEGER NOT NULL,                    -- highest tick number ever given, so that none is reused
    run_count INTEGER NOT NULL                     -- runs held, so that `verify` misses none
) STRICT;

-- One attempt at an issue. The columns up to `digest_version` never change. Those from `status` on sum up
-- the run's ticks, so that no command has to read a long run to add to it; `verify` works them out again.
CREATE TABLE runs (
    id                    INTEGER PRIMARY KEY,                 -- local row id
    issue_id              INTEGER NOT NULL REFERENCES issues,  -- its issue
    uid                   TEXT NOT NULL UNIQUE,                -- unique across machines
    run_id                TEXT NOT NULL,                       -- the `--run-id` label, else the uid
    began_order           INTEGER NOT NULL,                    -- sorts runs
    started_at            TEXT,                                -- null for a keel record
    repository            TEXT,                                -- the origin's host and path
    enabled               INTEGER NOT NULL CHECK (enabled IN (0, 1)), -- whether the budget binds
    max_iterations        INTEGER NOT NULL CHECK (max_iterations >= 1), -- the budget
    gate_output_max_bytes INTEGER NOT NULL,                    -- cap on each gate's quote in a brief
    source                TEXT NOT NULL,                       -- where the policy came from
    wraps                 TEXT NOT NULL,                       -- `implement`, or `implementation` under TDD
    knobs                 TEXT,                                -- fingerprint of the knobs it began with
    gate_plan             TEXT,                                -- fingerprint of the gates it began with
    previous_uid          TEXT,                                -- the issue's newest run when this one began
    previous_digest       BLOB,                                -- that run's digest then
    record_sha256         BLOB,                                -- hash of the keel record it was imported from
    record_implementer    TEXT,                                -- that record's implementer
    record_pull_request   INTEGER,                             -- that record's pull request
    digest_version        INTEGER NOT NULL,                    -- form in which the columns above are digested
    status                TEXT NOT NULL,                       -- newest iteration's decision, else `unknown`
    tick_count            INTEGER NOT NULL,                    -- iterations and steps
    iteration_count       INTEGER NOT NULL,                    -- iterations
    last_iteration        INTEGER NOT NULL,                    -- newest iteration's number, else 0
    first_green           INTEGER,                             -- number of the first green iteration
    title                 TEXT,                                -- newest title given
    pull_request          INTEGER,                             -- newest pull request given
    implementer           TEXT,                                -- newest implementer given
    last_commit           TEXT,                                -- newest commit recorded
    updated_at            TEXT,                                -- newest tick's time
    active_order          INTEGER NOT NULL,                    -- newest tick's order
    input_tokens          INTEGER,                             -- total over ticks that state it
    cached_tokens         INTEGER,                             -- total over ticks that state it
    cache_write_tokens    INTEGER,                             -- total over ticks that state it
    output_tokens         INTEGER,                             -- total over ticks that state it
    cost_nano_usd         INTEGER,                             -- total in billionths of a dollar
    costed_ticks          INTEGER NOT NULL,                    -- ticks that state a cost
    digest                BLOB NOT NULL,                       -- newest tick's digest, else the run's own
    baseline              TEXT                                 -- JSON: gates and tests that later iterations must keep
) STRICT;
CREATE INDEX runs_by_start ON runs (issue_id, began_order);
CREATE INDEX runs_by_label ON runs (issue_id, run_id, began_order);
CREATE INDEX runs_by_issue_activity ON runs (issue_id, active_order);
CREATE INDEX runs_by_activity ON runs (active_order);

-- The keel ledger record behind an imported run.
CREATE TABLE keel_records (
    run    INTEGER PRIMARY KEY REFERENCES runs, -- its run
    record BLOB NOT NULL                        -- JSON, keys sorted and secrets redacted, compressed; `export` prints it
) STRICT;

-- Runs that are gone or were never taken in. A note keeps the chain of an issue's runs whole.
CREATE TABLE absent_runs (
    issue_id INTEGER NOT NULL REFERENCES issues, -- its issue
    uid      TEXT NOT NULL,                      -- the run's uid
    digest   BLOB NOT NULL,                      -- its digest
    run_id   TEXT NOT NULL,                      -- its label
    reason   TEXT NOT NULL CHECK (reason IN ('forgotten', 'diverged')), -- `prune --forget`, or skipped by `import`
    PRIMARY KEY (issue_id, uid, digest)
) STRICT, WITHOUT ROWID;

-- One gate run: an iteration or a step.
CREATE TABLE ticks (
    id             INTEGER PRIMARY KEY,                -- local row id
    issue_id       INTEGER NOT NULL REFERENCES issues, -- its issue
    run            INTEGER NOT NULL REFERENCES runs,   -- its run
    tick           INTEGER NOT NULL CHECK (tick >= 1), -- local number within the issue
    position       INTEGER NOT NULL,                   -- place in the run, from 1
    evidence       TEXT NOT NULL CHECK (evidence = 'kept' OR evidence = 'held' OR evidence = 'pruned'), -- `held` is kept for the next brief
    evidence_bytes INTEGER NOT NULL,                   -- size of its evidence rows and files while kept
    tick_order     INTEGER NOT NULL,                   -- sorts ticks
    recorded_at    TEXT,                               -- null for a keel record
    origin         TEXT NOT NULL CHECK (origin = 'reported' OR origin = 'observed' OR origin = 'imported'), -- who ran the gates
    iteration      INTEGER CHECK (iteration >= 1),     -- null for a step
    step           TEXT,                               -- a step's label
    status         TEXT CHECK (status = 'continue' OR status = 'done' OR status = 'budget-exhausted' OR status = 'unconfigured'), -- the decision
    commit_id      TEXT,                               -- the commit, in full where git knew it
    implementer    TEXT,                               -- `--implementer`
    title          TEXT,                               -- `--title`
    pull_request   INTEGER,                            -- `--pull-request`
    redactions     INTEGER NOT NULL,                   -- secrets removed from this tick
    failure        TEXT,                               -- fingerprint of how the blocking gates failed
    digest_version INTEGER NOT NULL,                   -- form of `digest`
    digest         BLOB NOT NULL,                      -- chains this tick to the one before
    CHECK ((iteration IS NULL) = (status IS NULL) AND (iteration IS NULL) = (step IS NOT NULL))
) STRICT;
CREATE UNIQUE INDEX ticks_by_number ON ticks (issue_id, tick);
CREATE UNIQUE INDEX ticks_by_position ON ticks (run, position);
CREATE UNIQUE INDEX ticks_by_iteration ON ticks (run, iteration) WHERE iteration IS NOT NULL;
CREATE INDEX kept_ticks_by_number ON ticks (issue_id, tick) WHERE evidence = 'kept';
CREATE INDEX kept_ticks_by_age ON ticks (recorded_at) WHERE evidence = 'kept';

-- What git said of a tick's commit, so that history outlives the commit.
CREATE TABLE git_facts (
    tick_id         INTEGER PRIMARY KEY REFERENCES ticks, -- its tick
    run             INTEGER NOT NULL,                     -- the tick's run, for the index
    clean_iteration INTEGER NOT NULL CHECK (clean_iteration IN (0, 1)), -- an iteration on a clean tree, for the index
    tree            TEXT NOT NULL,                        -- the commit's tree
    parents         TEXT NOT NULL,                        -- its parents, with spaces between
    subject         TEXT NOT NULL,                        -- its subject
    author          TEXT NOT NULL,                        -- its author
    committed_at    TEXT,                                 -- its time
    branch          TEXT,                                 -- the branch checked out; null when detached
    dirty           INTEGER CHECK (dirty IN (0, 1)),      -- whether tracked files differed; null if unknown
    files_known     INTEGER NOT NULL CHECK (files_known IN (0, 1)) -- whether git could list `changed_files`
) STRICT;
CREATE INDEX git_facts_by_tree ON git_facts (run, substr(tree, 1, 10), clean_iteration);

-- Files changed since the run's previous commit.
CREATE TABLE changed_files (
    tick_id INTEGER NOT NULL REFERENCES git_facts, -- its tick
    ordinal INTEGER NOT NULL,                      -- place in the list, from 0
    path    TEXT NOT NULL,                         -- from the repository's root
    change  TEXT NOT NULL,                         -- `added`, `modified`, `deleted` or `moved`
    source  TEXT,                                  -- where a moved file was
    added   INTEGER,                               -- lines; null for a binary file
    removed INTEGER,                               -- lines; null for a binary file
    PRIMARY KEY (tick_id, ordinal)
) STRICT, WITHOUT ROWID;

-- Gate outcomes. The verdict is worked out from these columns, never stored.
CREATE TABLE gates (
    tick_id       INTEGER NOT NULL REFERENCES ticks, -- its tick
    ordinal       INTEGER NOT NULL,                  -- place in the tick, from 0
    gate          TEXT NOT NULL,                     -- the gate's id; may repeat
    ok            INTEGER NOT NULL CHECK (ok IN (0, 1)),           -- as reported or observed
    not_run       INTEGER NOT NULL CHECK (not_run IN (0, 1)),      -- left to another phase
    unconfigured  INTEGER NOT NULL CHECK (unconfigured IN (0, 1)), -- has no command
    skipped       INTEGER NOT NULL CHECK (skipped IN (0, 1)),      -- did not apply
    timed_out     INTEGER NOT NULL CHECK (timed_out IN (0, 1)),    -- ended at its timeout
    on_fail       TEXT NOT NULL CHECK (on_fail = 'block' OR on_fail = 'suggest' OR on_fail = 'warn'), -- what red means
    phase         TEXT NOT NULL CHECK (phase = 'guard' OR phase = 'test' OR phase = 'pre-merge'),     -- when it is judged
    kind          TEXT NOT NULL,                     -- free text; `command` by default
    command       TEXT,                              -- for the record only: never run
    observed      INTEGER NOT NULL CHECK (observed IN (0, 1)), -- whether loopdb had charge of running it
    exit_code     INTEGER,                           -- where loopdb ran it
    duration_ms   INTEGER,                           -- where loopdb ran it
    finding_count INTEGER NOT NULL,                  -- findings reported
    error         TEXT,                              -- the start of the report's `error`
    tests_passed  INTEGER,                           -- null without JUnit results
    tests_failed  INTEGER,                           -- null without JUnit results
    tests_skipped INTEGER,                           -- null without JUnit results
    output_sha256 BLOB,                              -- hash of its `gate_output` rows; null for none
    tests_sha256  BLOB,                              -- hash of its `test_results` rows; null for none
    PRIMARY KEY (tick_id, ordinal),
    CHECK ((tests_passed IS NULL) = (tests_failed IS NULL) AND (tests_passed IS NULL) = (tests_skipped IS NULL))
) STRICT, WITHOUT ROWID;

-- The tests worth remembering once per-test rows are pruned; at most 200 of each mark per gate.
CREATE TABLE test_marks (
    tick_id INTEGER NOT NULL, -- its tick
    gate    INTEGER NOT NULL, -- its gate's ordinal
    ordinal INTEGER NOT NULL, -- place in the list, from 0
    name    TEXT NOT NULL,    -- `classname::name`
    mark    TEXT NOT NULL,    -- `failing`, `broke`, `fixed`, `retried` or `load-error`
    PRIMARY KEY (tick_id, gate, ordinal),
    FOREIGN KEY (tick_id, gate) REFERENCES gates
) STRICT, WITHOUT ROWID;

-- What an auditor wants pointed out.
CREATE TABLE signals (
    tick_id INTEGER NOT NULL REFERENCES ticks, -- its tick
    ordinal INTEGER NOT NULL,                  -- place in the list, from 0
    kind    TEXT NOT NULL,                     -- such as `dirty-tree`
    level   TEXT NOT NULL CHECK (level IN ('warning', 'note')), -- how much it matters
    subject TEXT,                              -- the gate or file it is about
    detail  TEXT NOT NULL,                     -- one sentence
    PRIMARY KEY (tick_id, ordinal)
) STRICT, WITHOUT ROWID;

-- Tokens and cost. `stated_*` is what the agent printed, which for a resumed session includes earlier ticks.
CREATE TABLE usage (
    tick_id                   INTEGER PRIMARY KEY REFERENCES ticks, -- its tick
    issue_id                  INTEGER NOT NULL, -- the tick's issue, for the index
    model                     TEXT,             -- the model with the most output
    session_id                TEXT,             -- the agent's session
    is_error                  INTEGER CHECK (is_error IN (0, 1)), -- whether the agent said that it failed
    input_tokens              INTEGER,          -- this tick's, not cached
    cached_tokens             INTEGER,          -- this tick's, read from cache
    cache_write_tokens        INTEGER,          -- this tick's, written to cache
    output_tokens             INTEGER,          -- this tick's, reasoning included
    cost_nano_usd             INTEGER,          -- this tick's, in billionths of a dollar
    stated_input_tokens       INTEGER,          -- as printed
    stated_cached_tokens      INTEGER,          -- as printed
    stated_cache_write_tokens INTEGER,          -- as printed
    stated_output_tokens      INTEGER,          -- as printed
    stated_cost_nano_usd      INTEGER           -- as printed
) STRICT;
CREATE INDEX usage_by_session ON usage (issue_id, session_id) WHERE session_id IS NOT NULL;

-- Folders of runners that write their own `tick{N}-*` files.
CREATE TABLE output_folders (
    id       INTEGER PRIMARY KEY,                -- local row id
    issue_id INTEGER NOT NULL REFERENCES issues, -- the one issue it belongs to
    path     BLOB NOT NULL UNIQUE                -- absolute, links resolved
) STRICT;
CREATE INDEX output_folders_by_issue ON output_folders (issue_id);

-- A tick's files. The row stays when the file is pruned.
CREATE TABLE files (
    tick_id    INTEGER NOT NULL REFERENCES ticks, -- its tick
    ordinal    INTEGER NOT NULL,                  -- place in the list, from 0
    name       TEXT NOT NULL,                     -- without `tick{N}-`
    bytes      INTEGER NOT NULL,                  -- its size
    sha256     BLOB NOT NULL,                     -- its hash
    kept       INTEGER NOT NULL CHECK (kept IN (0, 1)), -- whether it is on this disk
    folder_id  INTEGER,                           -- the runner's folder; null for the store's own
    local_name BLOB,                              -- its exact name in the runner's folder
    PRIMARY KEY (tick_id, ordinal)
) STRICT, WITHOUT ROWID;

-- Evidence: what a gate printed or found.
CREATE TABLE gate_output (
    tick_id INTEGER NOT NULL, -- its tick
    gate    INTEGER NOT NULL, -- its gate's ordinal
    ordinal INTEGER NOT NULL, -- place in the output, from 0
    text    TEXT NOT NULL,    -- one finding, error or excerpt of a log
    PRIMARY KEY (tick_id, gate, ordinal),
    FOREIGN KEY (tick_id, gate) REFERENCES gates
) STRICT;

-- Evidence: one row per JUnit test case.
CREATE TABLE test_results (
    tick_id     INTEGER NOT NULL, -- its tick
    gate        INTEGER NOT NULL, -- its gate's ordinal
    ordinal     INTEGER NOT NULL, -- place in the results, from 0
    name        TEXT NOT NULL,    -- `classname::name`
    status      TEXT NOT NULL CHECK (status = 'passed' OR status = 'failed' OR status = 'skipped'), -- its worst result
    duration_ms INTEGER,          -- where stated
    message     TEXT,             -- why it failed
    PRIMARY KEY (tick_id, gate, ordinal),
    FOREIGN KEY (tick_id, gate) REFERENCES gates
) STRICT, WITHOUT ROWID;

-- One row of running totals, so that a pruning pass need not add up the store.
CREATE TABLE totals (
    id             INTEGER PRIMARY KEY CHECK (id = 1), -- always 1
    evidence_bytes INTEGER NOT NULL                    -- size of all kept evidence
) STRICT;
INSERT INTO totals VALUES (1, 0);

-- Pruned files that have yet to be removed from the disk.
CREATE TABLE pending_removals (
    issue_id  INTEGER NOT NULL, -- its issue
    folder    BLOB NOT NULL,    -- the runner's folder; empty for the store's own
    name      BLOB NOT NULL,    -- the file's name
    PRIMARY KEY (issue_id, folder, name)
) STRICT, WITHOUT ROWID;

-- The newest 10,000 pruning passes that removed something or failed.
CREATE TABLE prune_log (
    id        INTEGER PRIMARY KEY, -- counts passes
    pruned_at TEXT NOT NULL,       -- when
    ticks     INTEGER NOT NULL,    -- ticks whose evidence went
    files     INTEGER NOT NULL,    -- files removed
    runs      INTEGER NOT NULL,    -- runs forgotten
    bytes     INTEGER NOT NULL,    -- size of what went
    error     TEXT                 -- why the pass failed
) STRICT;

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
    'sha256:' || lower(hex(r.digest)) AS digest            -- the run's digest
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
    (SELECT count(*) FROM signals WHERE tick_id = t.id AND level = 'warning') AS warnings, -- how many signals are warnings
    u.model,                                               -- the model with the most output
    u.input_tokens,                                        -- not cached
    u.output_tokens,                                       -- reasoning included
    u.cost_nano_usd / 1e9 AS cost_usd,                     -- the agent's own estimate; null if unknown
    'sha256:' || lower(hex(t.digest)) AS digest            -- the tick's digest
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
         WHEN g.skipped AND (g.ok OR g.on_fail <> 'block') THEN 'skipped'
         WHEN g.ok THEN 'passed' ELSE 'failed'
    END AS verdict,                                        -- `deferred`, `skipped`, `passed` or `failed`
    NOT (g.ok OR g.not_run OR g.phase = 'pre-merge' OR g.on_fail <> 'block') AS blocking, -- whether it holds the loop open
    g.on_fail,                                             -- `block`, `suggest` or `warn`
    g.phase,                                               -- `guard`, `test` or `pre-merge`
    g.kind,                                                -- free text
    g.command,                                             -- where known
    g.exit_code,                                           -- where loopdb ran it
    g.duration_ms,                                         -- where loopdb ran it
    g.timed_out,                                           -- whether it ended at its timeout
    g.tests_passed,                                        -- null without JUnit results
    g.tests_failed,                                        -- null without JUnit results
    g.tests_skipped,                                       -- null without JUnit results
    (SELECT group_concat(text, char(10)) FROM gate_output WHERE tick_id = t.id AND gate = g.ordinal) AS output -- null if none or pruned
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
    c.message                                              -- why it failed; null once pruned
FROM (SELECT tick_id, gate, name, status, duration_ms, message FROM test_results
      UNION ALL
      SELECT m.tick_id, m.gate, m.name, 'failed', NULL, NULL FROM test_marks m JOIN ticks p ON p.id = m.tick_id
      WHERE p.evidence = 'pruned' AND m.mark NOT IN ('fixed', 'retried')) c
JOIN gates g ON g.tick_id = c.tick_id AND g.ordinal = c.gate
JOIN ticks t ON t.id = c.tick_id JOIN runs r ON r.id = t.run JOIN issues i ON i.id = t.issue_id;

-- "LOOP", and the format version.
PRAGMA application_id = 1280266064;
PRAGMA user_version = 1;
