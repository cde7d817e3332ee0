-- Lets a connection read a store of format 1 as one of today's format, without writing to it.
-- A name in the temporary schema hides the same name in the store.
CREATE TEMP VIEW runs AS SELECT *, NULL AS verdict, NULL AS branch, NULL AS summed_ticks FROM main.runs;
CREATE TEMP VIEW ticks AS SELECT *, NULL AS blocked FROM main.ticks;
CREATE TEMP VIEW gates AS SELECT *, NULL AS runner FROM main.gates;
CREATE TEMP VIEW git_facts AS
SELECT *, NULL AS patch_base, NULL AS patch_sha256, NULL AS change_id, NULL AS run_change_id, NULL AS issue_change_id
FROM main.git_facts;
CREATE TEMP VIEW test_marks AS SELECT *, NULL AS suite, NULL AS variant FROM main.test_marks;
CREATE TEMP VIEW test_results AS SELECT *, NULL AS suite, NULL AS variant FROM main.test_results;
CREATE TEMP TABLE starts (
    run INTEGER, position INTEGER, sha256, evidence_bytes, commit_id, output_sha256, document, PRIMARY KEY (run, position)
);
CREATE TEMP TABLE start_output (run INTEGER, position INTEGER, gate INTEGER, parts, PRIMARY KEY (run, position, gate));
CREATE TEMP TABLE patches (tick_id INTEGER PRIMARY KEY, text);
CREATE TEMP TABLE audits (tick_id INTEGER PRIMARY KEY, verdict, start_commit, complete, checks);
CREATE TEMP TABLE reasons (
    tick_id INTEGER, ordinal INTEGER, kind, verdict, detail, finding_id, path, line, subject, fingerprints,
    PRIMARY KEY (tick_id, ordinal)
);
CREATE TEMP TABLE acceptances (
    tick_id INTEGER, ordinal INTEGER, finding_id, kind, detail, path, line, tree, accepted_by, why, made_here,
    PRIMARY KEY (tick_id, ordinal)
);
CREATE TEMP TABLE remote_shards (remote, shard, settled_tip, intact_tip);
CREATE TEMP TABLE push_marks (remote, last_run, last_tick);
CREATE TEMP TABLE remote_copies (remote, shard, path, object, uid, position, digest, state, is_lost);
CREATE TEMP TABLE run_sources (uid, remote);
